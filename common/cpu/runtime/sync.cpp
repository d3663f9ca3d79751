// The intrinsics of kwb_cpu/sync.h.
#include <atomic>
#include <chrono>
#include <thread>

#include "common/cpu/runtime/block.hpp"

namespace kwb::cpu {
namespace {

std::int64_t combine(WarpOperation operation, std::int64_t a, std::int64_t b) {
  switch (operation) {
    case WarpOperation::kAdd:
      return a + b;
    case WarpOperation::kMin:
      return min(a, b);
    case WarpOperation::kMax:
      return max(a, b);
    case WarpOperation::kAnd:
      return a & b;
    case WarpOperation::kOr:
      return a | b;
    default:
      return a ^ b;
  }
}

template <class Visit>
void for_lanes(Thread* warp, unsigned lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(warp[first_lane(lanes)]);
}

template <class Test>
unsigned lanes_where(Thread* warp, unsigned lanes, Test test) {
  unsigned found = 0;
  for_lanes(warp, lanes, [&](Thread& lane) { found |= test(lane.meeting.value) ? lane.bit() : 0; });
  return found;
}

// The result of an operation that gives every lane the same one.
std::uint64_t common_result(Thread* warp, unsigned lanes) {
  const Meeting& first = warp[first_lane(lanes)].meeting;
  if (first.operation == WarpOperation::kSync) return 0;
  if (first.operation == WarpOperation::kBallot || first.operation == WarpOperation::kAll) {
    const unsigned yes = lanes_where(warp, lanes, [](std::uint64_t vote) { return vote != 0; });
    return first.operation == WarpOperation::kBallot ? yes : static_cast<unsigned>(yes == lanes);
  }
  auto total = static_cast<std::int64_t>(first.value);
  for_lanes(warp, lanes & (lanes - 1), [&](Thread& lane) {
    total = combine(first.operation, total, static_cast<std::int64_t>(lane.meeting.value));
  });
  return total;
}

int source_lane(Shuffle kind, int lane, int operand, int width) {
  const int first = lane & -width;
  const int last = first + width - 1;
  switch (kind) {
    case Shuffle::kIndex:
      return first + (operand & (width - 1));
    case Shuffle::kUp:
      return lane - operand >= first ? lane - operand : lane;
    case Shuffle::kDown:
      return lane + operand <= last ? lane + operand : lane;
    default:
      return (lane ^ operand) <= last ? lane ^ operand : lane;
  }
}

void fence(bool device_wide) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  Thread* const thread = current_thread;
  if (Observer* observer = current_block->observer()) {
    current_thread = nullptr;
    observer->fence(*thread, device_wide);
    current_thread = thread;
  }
  current_block->poll();
}

}  // namespace

void exchange(Thread* warp, unsigned lanes) {
  const WarpOperation operation = warp[first_lane(lanes)].meeting.operation;
  if (operation == WarpOperation::kShuffle) {
    for_lanes(warp, lanes, [&](Thread& lane) {
      // What an absent lane gives is undefined. An H100 gives 0.
      const int source = lane.meeting.source_lane;
      lane.result = (lanes >> source & 1) != 0 ? warp[source].meeting.value : 0;
    });
  } else if (operation == WarpOperation::kMatchAny) {
    for (unsigned left = lanes; left != 0;) {
      const std::uint64_t wanted = warp[first_lane(left)].meeting.value;
      const unsigned equal =
          lanes_where(warp, left, [&](std::uint64_t value) { return value == wanted; });
      for_lanes(warp, equal, [&](Thread& lane) { lane.result = equal; });
      left &= ~equal;
    }
  } else {
    const std::uint64_t result = common_result(warp, lanes);
    for_lanes(warp, lanes, [&](Thread& lane) { lane.result = result; });
  }
}

std::uint64_t meet(WarpOperation operation, unsigned mask, std::uint64_t value) {
  return current_block->meet(KWB_CALLER, {operation, mask, value, 0, false});
}

std::uint64_t shuffle(Shuffle kind, unsigned mask, std::uint64_t value, unsigned operand,
                      int width) {
  if (width < 1 || width > kLanes || (width & (width - 1)) != 0) {
    current_block->fail(*current_thread, cudaErrorIllegalInstruction);
  }
  const int source =
      source_lane(kind, current_thread->lane(), static_cast<int>(operand % kLanes), width);
  const bool shifts = kind == Shuffle::kUp || kind == Shuffle::kDown;
  return current_block->meet(KWB_CALLER, {WarpOperation::kShuffle, mask, value, source, shifts});
}

}  // namespace kwb::cpu

using kwb::cpu::current_block;

void __syncthreads() { current_block->barrier(KWB_CALLER, false); }
int __syncthreads_count(int predicate) {
  return current_block->barrier(KWB_CALLER, predicate != 0).yes;
}
int __syncthreads_or(int predicate) {
  return current_block->barrier(KWB_CALLER, predicate != 0).yes != 0 ? 1 : 0;
}
int __syncthreads_and(int predicate) {
  return current_block->barrier(KWB_CALLER, predicate == 0).yes == 0 ? 1 : 0;
}

unsigned __activemask() { return current_block->converge(KWB_CALLER); }

void __threadfence_block() { kwb::cpu::fence(false); }
void __threadfence() { kwb::cpu::fence(true); }
void __threadfence_system() { kwb::cpu::fence(true); }

void __nanosleep(unsigned /*nanoseconds*/) {
  std::this_thread::yield();
  current_block->pause();
}

void __trap() { current_block->fail(*kwb::cpu::current_thread, cudaErrorLaunchFailure); }

long long clock64() { return std::chrono::steady_clock::now().time_since_epoch().count(); }
