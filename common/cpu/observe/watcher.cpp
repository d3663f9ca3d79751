#include "common/cpu/observe/watcher.hpp"

#include "common/cpu/runtime/observation.hpp"

namespace kwb::cpu {
namespace {

int threads_of(const Launch& launch) {
  const dim3 size = launch.shape.block;
  return static_cast<int>(size.x * size.y * size.z);
}

[[gnu::always_inline]] inline SiteId number_of(Thread& thread, Site site) {
  thread.position.return_to(site.frame);
  return SiteNumbers::of(site.address, thread.position);
}

}  // namespace

Watcher::Watcher(const Launch& launch, Block& block)
    : launch_(launch),
      block_(block),
      reporter_(launch),
      regions_(launch),
      order_(threads_of(launch)),
      races_(order_, reporter_),
      waits_(block, reporter_, threads_of(launch)),
      blocks_(std::uint64_t{launch.shape.grid.x} * launch.shape.grid.y * launch.shape.grid.z) {
  if (const std::uint64_t most_threads = Findings::get().most_counted_threads; most_threads != 0) {
    counter_.emplace(threads_of(launch));
    const std::uint64_t most_blocks = max(most_threads / threads_of(launch), std::uint64_t{1});
    blocks_a_sample_ = (blocks_ - 1) / most_blocks + 1;
  }
}

[[gnu::flatten]] void Watcher::access(Thread& thread, Site site, const Access& access) {
  if (access.is_volatile) block_.before_volatile(site);
  current_thread = nullptr;
  observe(thread, site, access);
  bool give_way = false;
  if (access.operation == Operation::kLoad) {
    give_way = watch_for_spin(thread, site, access.address, !access.is_volatile);
  } else {
    waits_.note_write(thread.rank);
  }
  current_thread = &thread;
  if (give_way) block_.pause();
}

void Watcher::observe(Thread& thread, Site site, const Access& access) {
  const SiteId number = number_of(thread, site);
  const Region& region = regions_.find(access.address, number);
  if (!region.holds(access.address, access.bytes) || region.kind == Region::Kind::kOtherDevice) {
    return report_stray(thread, site, access, region);
  }
  if (region.kind == Region::Kind::kUnwatched) return;
  races_.check(access, region, thread.rank, number);
  if (!counting_) return;
  if (thread.warp() != counted_warp_) {
    const Warp& left = block_.warp(counted_warp_);
    if (left.alive == left.at_barrier) counter_->close_requests(counted_warp_);
    counted_warp_ = thread.warp();
  }
  counter_->count(access, region, thread, number);
}

// Returns whether the thread should let the others run.
bool Watcher::watch_for_spin(Thread& thread, Site site, std::uintptr_t address, bool is_plain) {
  const std::uint64_t idle_reads = waits_.note_read(thread.rank, address);
  // Both limits are far beyond the scheduler's, by when every other thread has had its turn.
  if (idle_reads < 1 << 16) return false;
  const std::uint64_t limit = is_plain ? 1 << 24 : 1 << 17;
  if (idle_reads >= limit) {
    waits_.report_endless_spin(thread, number_of(thread, site), is_plain);
    block_.fail(thread, cudaErrorLaunchTimeout);
  }
  return idle_reads == 1 << 16;
}

void Watcher::report_stray(Thread& thread, Site site, const Access& access, const Region& region) {
  const std::string deed = Reporter::action(access, region);
  if (region.kind == Region::Kind::kOtherDevice) {
    stop(thread, site, HazardKind::kHostPointer, cudaErrorIllegalAddress,
         deed + ", which is on another device", "Copy the data to this device first.");
  }
  if (region.kind == Region::Kind::kUnknown) {
    stop(thread, site, HazardKind::kHostPointer, cudaErrorIllegalAddress,
         deed + ", which is not device memory",
         "Pass memory from cudaMalloc or cudaMallocManaged. The pointer may also be null or freed, "
         "or its index far out of bounds.");
  }
  reporter_.report(HazardKind::kOutOfBounds, number_of(thread, site), kNoSite, [&] {
    return Reporter::Words{
        capitalised(reporter_.thread(thread.rank, index_)) + " " + deed + ".",
        region.kind == Region::Kind::kShared && region.name == nullptr
            ? "The third value between <<< and >>> gives this array's size, in bytes."
            : "Check the index against the size: the last block often has threads to spare."};
  });
  // A near miss harms nothing here, so the kernel goes on and may show more.
  const Range harmless{region.start - region.gap, region.bytes + 2 * region.gap};
  if (!harmless.holds(access.address, access.bytes)) block_.fail(thread, cudaErrorIllegalAddress);
}

void Watcher::misaligned(Thread& thread, Site site, std::uintptr_t address, std::size_t alignment) {
  current_thread = nullptr;
  const Region& region = regions_.find(address, 0);
  if (region.kind == Region::Kind::kGlobal || region.kind == Region::Kind::kShared) {
    stop(thread, site, HazardKind::kMisaligned, cudaErrorMisalignedAddress,
         "needs an address that is a multiple of " + std::to_string(alignment) +
             ", but uses offset " +
             std::to_string(static_cast<std::int64_t>(address - region.start)) + " of " +
             region.describe(),
         "Cast to a wider type only at a multiple of its size, and treat the first and last "
         "elements one by one. In a shared array of mixed types, put the widest first.");
  }
  current_thread = &thread;
}

void Watcher::stop(Thread& thread, Site site, HazardKind kind, cudaError_t error,
                   const std::string& deed, const char* hint) {
  reporter_.report(kind, number_of(thread, site), kNoSite, [&] {
    return Reporter::Words{capitalised(reporter_.thread(thread.rank, index_)) + " " + deed + ".",
                           hint};
  });
  block_.fail(thread, error);
}

void Watcher::begin_block(std::uint64_t index) {
  index_ = index;
  order_.begin_block();
  waits_.begin_block(index);
  if (!counter_) return;
  // One block of each run, at random, because a fixed stride might follow a column of the grid.
  const std::uint64_t run = index / blocks_a_sample_;
  const std::uint64_t length = min(blocks_a_sample_, blocks_ - run * blocks_a_sample_);
  counting_ = index % blocks_a_sample_ == Random(run).below(length);
  counted_blocks_ += counting_ ? 1 : 0;
}

void Watcher::close_all_requests() {
  for (int warp = 0; warp < block_.warp_count(); ++warp) counter_->close_requests(warp);
  for (int rank = 0; rank < block_.thread_count(); ++rank) counter_->forget(rank);
}

void Watcher::end_block() {
  races_.settle();
  order_.end_block();
  if (counting_) close_all_requests();
}

void Watcher::pass_barrier() {
  const SiteId site = waits_.check_barrier();
  order_.pass_barrier();
  if (!counting_) return;
  counter_->count_barrier(site);
  close_all_requests();
}

void Watcher::meet(int warp, unsigned lanes) {
  waits_.check_meeting(warp, lanes);
  const bool whole_warp = lanes == block_.warp(warp).alive;
  const Thread& first = block_.thread(warp * kLanes + first_lane(lanes));
  const bool is_sync = first.meeting.operation == WarpOperation::kSync;
  order_.meet(warp, lanes, whole_warp, is_sync);
  if (!counting_) return;
  if (whole_warp) counter_->close_requests(warp);
  for (unsigned left = is_sync ? lanes : 0; left != 0; left &= left - 1) {
    counter_->forget(warp * kLanes + first_lane(left));
  }
}

void Watcher::fence(Thread& thread, bool device_wide) {
  order_.fence(thread.rank, device_wide);
  if (counting_) counter_->forget(thread.rank);
}

void Watcher::begin_atomic(Thread& thread, Site site, const void* address, int bytes) {
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  const auto size = static_cast<std::size_t>(bytes);
  if (number % size != 0) {
    misaligned(thread, site, number, size);
    current_thread = nullptr;
  }
  observe(thread, site, {number, size, size, Operation::kAtomic, false});
}

void Watcher::end_atomic(Thread& thread, Site site, const void* address, bool changed) {
  if (changed) {
    waits_.note_write(thread.rank);
  } else {
    watch_for_spin(thread, site, reinterpret_cast<std::uintptr_t>(address), false);
  }
}

void Watcher::end_launch() {
  const LaunchShape& shape = launch_.shape;
  const std::size_t static_bytes = regions_.static_shared_bytes();
  if (static_bytes > cudaDeviceProp{}.sharedMemPerBlock) {
    reporter_.report(HazardKind::kInvalidCall, kNoSite, kNoSite, [&] {
      return Reporter::Words{
          "The kernel declares " + std::to_string(static_bytes) + " bytes of shared memory.",
          "nvcc allows 48 KB. Use smaller tiles, or `extern __shared__` with "
          "cudaFuncSetAttribute."};
    });
  }
  if (!counter_) return;
  // A launch that failed has run only some of its blocks, and is not scaled to the rest.
  const std::uint64_t blocks_run = index_ + 1;
  const double scale =
      static_cast<double>(blocks_run) / max(1.0, static_cast<double>(counted_blocks_));
  const StreamInfo stream = find_stream(shape.stream).value_or(StreamInfo{});
  Findings::get().add({reporter_.kernel(),
                       {{shape.grid.x, shape.grid.y, shape.grid.z},
                        {shape.block.x, shape.block.y, shape.block.z},
                        shape.shared_bytes,
                        stream.number,
                        stream.device,
                        {launch_.site.file, launch_.site.line},
                        0},
                       counted_blocks_ + (blocks_ - blocks_run),
                       static_bytes + shape.shared_bytes,
                       counter_->totals(scale)});
}

std::unique_ptr<Observer> observe_launch(const Launch& launch, Block& block) {
  return std::make_unique<Watcher>(launch, block);
}

void observe_refusal(const Launch& launch, cudaError_t error) {
  const auto size = [](dim3 of) {
    return std::to_string(of.x) + " x " + std::to_string(of.y) + " x " + std::to_string(of.z);
  };
  const char* hint =
      "A grid and a block need at least 1 in each dimension, and a block has at most 1,024 "
      "threads.";
  if (error == cudaErrorInvalidValue)
    hint = "More than 48 KB of shared memory needs cudaFuncSetAttribute.";
  if (error == cudaErrorInvalidResourceHandle)
    hint = "The stream must exist, on the current device.";
  if (error == cudaErrorLaunchOutOfResources)
    hint = "The kernel's __launch_bounds__ allows fewer threads.";
  if (error == cudaErrorIllegalAddress)
    hint = "An argument points to the memory of another device.";
  Reporter(launch).report(HazardKind::kInvalidCall, kNoSite, kNoSite, [&] {
    return Reporter::Words{"The launch of " + size(launch.shape.grid) + " blocks of " +
                               size(launch.shape.block) +
                               " threads fails: " + cudaGetErrorString(error) + ".",
                           hint};
  });
}

}  // namespace kwb::cpu
