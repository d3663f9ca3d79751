#include "common/cpu/runtime/block.hpp"

#include <new>
#include <utility>

constinit thread_local uint3 threadIdx{};
constinit thread_local uint3 blockIdx{};
constinit thread_local dim3 blockDim;
constinit thread_local dim3 gridDim;

namespace kwb::cpu {

constinit thread_local Block* current_block = nullptr;
constinit thread_local Thread* current_thread = nullptr;

namespace {

// Lanes that stay ahead for this many steps are probably waiting for the lanes that they hold up.
constexpr int kMostStepsAhead = 1 << 14;

uint3 unflatten(std::uint64_t index, dim3 size) {
  return {static_cast<unsigned>(index % size.x), static_cast<unsigned>(index / size.x % size.y),
          static_cast<unsigned>(index / size.x / size.y)};
}

}  // namespace

cudaError_t Block::run(const Launch& launch, std::uint64_t index, std::optional<std::uint64_t> seed,
                       Observer* observer) {
  launch_ = &launch;
  observer_ = observer;
  status_ = cudaSuccess;
  votes_ = {};
  polls_ = 0;
  current_block = this;
  gridDim = launch.shape.grid;
  blockDim = launch.shape.block;
  blockIdx = unflatten(index, gridDim);
  shape(blockDim);
  random_.reset();
  if (seed) random_.emplace(mix(*seed, index));
  warp_ = random_ ? static_cast<int>(random_->below(warp_count_)) : 0;

  if (observer_ != nullptr) observer_->begin_block(index);
  host_.switch_to(fiber_for(next_thread()));
  if (observer_ != nullptr) observer_->end_block();

  if (status_ != cudaSuccess) {
    for (Thread& thread : threads_) {
      if (thread.fiber == nullptr) continue;
      thread.fiber->restart();
      idle_.push_back(std::exchange(thread.fiber, nullptr));
    }
  }
  current_block = nullptr;
  return status_;
}

void Block::shape(dim3 size) {
  const int count = static_cast<int>(size.x * size.y * size.z);
  if (size.x != size_.x || size.y != size_.y || size.z != size_.z) {
    threads_.resize(count);
    size_ = size;
    for (int rank = 0; rank < count; ++rank) {
      threads_[rank].rank = rank;
      threads_[rank].index = unflatten(rank, size);
    }
  }
  warp_count_ = (count + kLanes - 1) / kLanes;
  for (int warp = 0; warp < warp_count_; ++warp) {
    const unsigned lanes = ~0U >> (kLanes - min(kLanes, count - warp * kLanes));
    warps_[warp] = {.alive = lanes, .ready = lanes};
  }
}

void Block::fiber_main() {
  Block& block = *current_block;
  Thread* thread = block.starting_;
  for (;;) {
    thread->position.reset();
    block.resume(*thread);
    block.launch_->run_thread(block.launch_->arguments);
    current_thread = nullptr;

    if (block.observer_ != nullptr) block.observer_->end_thread();
    Fiber* const fiber = std::exchange(thread->fiber, nullptr);
    block.warps_[thread->warp()].alive &= ~thread->bit();
    thread = block.next_thread();
    if (thread != nullptr && thread->fiber == nullptr) {
      thread->fiber = fiber;
    } else {
      block.idle_.push_back(fiber);
      fiber->switch_to(block.fiber_for(thread));
      thread = block.starting_;
    }
  }
}

// The fiber to switch to so that `thread` runs, or, without a thread, so that the block ends.
Fiber& Block::fiber_for(Thread* thread) {
  if (thread == nullptr) return host_;
  if (thread->fiber != nullptr) return *thread->fiber;
  if (idle_.empty()) {
    try {
      idle_.push_back(&fibers_.emplace_back(fiber_main));
    } catch (const std::bad_alloc&) {
      if (fibers_.empty()) throw;  // still on the host's stack
      status_ = cudaErrorMemoryAllocation;
      return host_;
    }
  }
  starting_ = thread;
  thread->fiber = idle_.back();
  idle_.pop_back();
  return *thread->fiber;
}

void Block::resume(Thread& thread) {
  threadIdx = thread.index;
  current_thread = &thread;
}

Thread& Block::suspend(Site site) {
  Thread& thread = *current_thread;
  current_thread = nullptr;
  thread.waits_at = site.address;
  thread.position.return_to(site.frame);
  return thread;
}

void Block::wait(Thread& thread) {
  Thread* const next = next_thread();
  if (next != &thread) thread.fiber->switch_to(fiber_for(next));
  resume(thread);
}

BarrierVotes Block::barrier(Site site, bool vote) {
  Thread& thread = suspend(site);

  ++votes_.threads;
  votes_.yes += vote ? 1 : 0;
  warps_[warp_].at_barrier |= thread.bit();
  wait(thread);
  return last_votes_;
}

std::uint64_t Block::meet(Site site, const Meeting& meeting) {
  Thread& thread = suspend(site);
  thread.meeting = meeting;
  if ((meeting.mask & thread.bit()) == 0) {
    if (observer_ != nullptr) observer_->lane_outside_mask(thread);
    fail(thread, cudaErrorIllegalInstruction);
  }
  warps_[warp_].meeting |= thread.bit();
  wait(thread);
  return thread.result;
}

unsigned Block::converge(Site site) {
  Thread& thread = suspend(site);
  thread.step = mix(thread.position.hash(), site.address);
  warps_[warp_].stepping |= thread.bit();
  wait(thread);
  return static_cast<unsigned>(thread.result);
}

void Block::before_volatile(Site site) {
  if (!random_) {
    converge(site);
  } else if (random_->below(4) == 0) {
    current_thread->waits_at = site.address;
    pause();
  }
}

void Block::pause() {
  Thread& thread = *current_thread;
  current_thread = nullptr;
  warps_[warp_].paused |= thread.bit();
  wait(thread);
}

void Block::fail(Thread& thread, cudaError_t error) {
  current_thread = nullptr;
  status_ = error;
  thread.fiber->switch_to(host_);
  __builtin_unreachable();
}

// Null when the block has ended or cannot go on.
Thread* Block::next_thread() {
  if (warps_[warp_].ready == 0 && !wake_lanes()) return nullptr;
  unsigned& ready = warps_[warp_].ready;
  int lane = first_lane(ready);
  if (random_) {
    const auto nth = static_cast<int>(random_->below(__popc(ready)));
    lane = static_cast<int>(__fns(ready, 0, nth + 1));
  }
  ready &= ~(1U << lane);
  return &threads_[warp_ * kLanes + lane];
}

bool Block::wake_lanes() {
  while (warps_[warp_].ready == 0) {
    const Warp& warp = warps_[warp_];
    if (warp.meeting != 0 && complete_meetings()) break;
    // Now and then a stepping warp gives way, in case it waits for another one.
    if (warp.stepping != 0 && warp.paused == 0 && ++polls_ % kPollsPerTurn != 0) {
      take_step();
    } else if (!change_warp() && !release_barrier()) {
      return false;
    }
  }
  return true;
}

bool Block::complete_meetings() {
  Warp& warp = warps_[warp_];
  Thread* const lanes = &threads_[warp_ * std::size_t{kLanes}];
  for (unsigned left = warp.meeting; left != 0;) {
    const Meeting& first = lanes[first_lane(left)].meeting;
    unsigned present = 0;
    for (unsigned rest = left & first.mask; rest != 0; rest &= rest - 1) {
      const Meeting& other = lanes[first_lane(rest)].meeting;
      if (other.mask == first.mask && other.operation == first.operation) present |= rest & -rest;
    }
    left &= ~present;
    if (present != (first.mask & warp.alive)) continue;
    if (observer_ != nullptr) observer_->meet(warp_, present);
    exchange(lanes, present);
    warp.meeting &= ~present;
    warp.ready |= present;
  }
  return warp.ready != 0;
}

// Wakes the stepping lanes whose position is the earliest.
void Block::take_step() {
  Warp& warp = warps_[warp_];
  Thread* const lanes = &threads_[warp_ * std::size_t{kLanes}];
  const bool wake_all = warp.steps_ahead >= kMostStepsAhead;
  const Thread* earliest = nullptr;
  for (unsigned left = warp.stepping; left != 0;) {
    const Thread& first = lanes[first_lane(left)];
    unsigned together = 0;
    for (unsigned rest = left; rest != 0; rest &= rest - 1) {
      if (lanes[first_lane(rest)].step == first.step) together |= rest & -rest;
    }
    for (unsigned rest = together; rest != 0; rest &= rest - 1) {
      lanes[first_lane(rest)].result = together;
    }
    left &= ~together;
    if (earliest == nullptr ||
        first.position.is_before(first.waits_at, earliest->position, earliest->waits_at)) {
      earliest = &first;
      warp.ready = together;
    }
  }
  if (wake_all) warp.ready = warp.stepping;
  warp.stepping &= ~warp.ready;
  warp.steps_ahead = warp.stepping == 0 ? 0 : warp.steps_ahead + 1;
}

// Moves on to the next warp that has something to do, which may be this one again.
bool Block::change_warp() {
  int next = random_ ? static_cast<int>(random_->below(warp_count_)) : warp_;
  for (int tried = 0; tried < warp_count_; ++tried) {
    next = next + 1 == warp_count_ ? 0 : next + 1;
    Warp& warp = warps_[next];
    if ((warp.ready | warp.paused | warp.stepping) == 0) continue;
    warp_ = next;
    // Paused lanes may be waiting for the stepping ones, but only if they keep coming back.
    if (warp.stepping != 0 && warp.paused != 0) warp.steps_ahead += kPollsPerTurn / 4;
    if (warp.stepping != 0 && (warp.paused == 0 || warp.steps_ahead >= kMostStepsAhead)) {
      take_step();
    }
    warp.ready |= warp.paused;
    warp.paused = 0;
    return true;
  }
  return false;
}

// Called when no thread can run. Threads that have ended count as arrived, as on a GPU.
bool Block::release_barrier() {
  for (int index = 0; index < warp_count_; ++index) {
    if (warps_[index].meeting == 0) continue;
    if (observer_ != nullptr) observer_->deadlock();
    status_ = cudaErrorLaunchTimeout;
    return false;
  }
  if (votes_.threads == 0) return false;
  if (observer_ != nullptr) observer_->pass_barrier();
  last_votes_ = votes_;
  votes_ = {};
  for (int index = 0; index < warp_count_; ++index) {
    warps_[index].ready = warps_[index].at_barrier;
    warps_[index].at_barrier = 0;
  }
  warp_ = warp_count_ - 1;
  return change_warp();
}

}  // namespace kwb::cpu
