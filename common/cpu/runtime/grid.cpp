// Checks a launch, and deals its blocks out to the cores in increasing order.
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <map>
#include <utility>

#include "common/cpu/runtime/control.hpp"
#include "common/cpu/runtime/device.hpp"
#include "common/cpu/runtime/observation.hpp"
#include "common/cpu/runtime/pool.hpp"
#include "common/cpu/runtime/shared.hpp"

namespace kwb::cpu {
namespace {

std::optional<std::uint64_t> seed_from_environment() {
  const char* const text = getenv("KWB_SEED");
  if (text == nullptr || *text == '\0') return std::nullopt;
  return strtoull(text, nullptr, 10);
}

struct Launcher {
  std::mutex mutex;
  std::array<Block, kMaxWorkers> blocks;
  std::map<const void*, size_t> dynamic_shared_limits;
  std::atomic<bool> seeded = seed_from_environment().has_value();
  std::atomic<std::uint64_t> seed = seed_from_environment().value_or(0);
};

Launcher& launcher() {
  static auto* const state = new Launcher;  // outlives static objects that free memory
  return *state;
}

// A line on the terminal while a launch takes long.
class Progress {
 public:
  Progress(const char* kernel, std::uint64_t blocks) : kernel_(kernel), blocks_(blocks) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (shown_) fputs("\r\x1b[K", stderr);
  }

  void update(std::uint64_t block) {
    static const bool terminal = isatty(STDERR_FILENO) != 0;
    if (!terminal || Clock::now() < next_) return;
    next_ = Clock::now() + std::chrono::milliseconds(200);
    shown_ = true;
    fprintf(stderr, "\r\x1b[K%.50s on the CPU: %d%%", kernel_,
            static_cast<int>(100.0 * static_cast<double>(block) / static_cast<double>(blocks_)));
  }

 private:
  using Clock = std::chrono::steady_clock;
  const char* kernel_;
  std::uint64_t blocks_;
  Clock::time_point next_ = Clock::now() + std::chrono::seconds(1);
  bool shown_ = false;
};

bool fits(dim3 size, const int* most) {
  return size.x - 1 < static_cast<unsigned>(most[0]) &&
         size.y - 1 < static_cast<unsigned>(most[1]) && size.z - 1 < static_cast<unsigned>(most[2]);
}

std::uint64_t volume(dim3 size) { return std::uint64_t{size.x} * size.y * size.z; }

size_t dynamic_shared_limit(const void* kernel) {
  size_t limit = cudaDeviceProp{}.sharedMemPerBlock;
  for (const auto& [function, bytes] : launcher().dynamic_shared_limits) {
    if (function == kernel || kernel == nullptr) limit = max(limit, bytes);
  }
  return limit;
}

cudaError_t check(const Launch& launch) {
  const cudaDeviceProp device;
  const LaunchShape& shape = launch.shape;
  if (!fits(shape.grid, device.maxGridSize) || !fits(shape.block, device.maxThreadsDim) ||
      volume(shape.block) > kMaxThreads) {
    return cudaErrorInvalidConfiguration;
  }
  if (shape.shared_bytes > dynamic_shared_limit(launch.function)) return cudaErrorInvalidValue;
  const auto stream = find_stream(shape.stream);
  if (!stream || stream->device != current_device()) return cudaErrorInvalidResourceHandle;
  for (size_t at = 0; at + sizeof(void*) <= launch.argument_bytes; at += sizeof(void*)) {
    const void* pointer = nullptr;
    memcpy(&pointer, static_cast<const char*>(launch.arguments) + at, sizeof pointer);
    if (is_on_other_device(pointer)) return cudaErrorIllegalAddress;
  }
  return cudaSuccess;
}

cudaError_t run_blocks(const Launch& launch) {
  const std::uint64_t blocks = volume(launch.shape.grid);
  const std::optional<std::uint64_t> seed = lane_seed();
  const std::unique_ptr<Observer> observer = observe_launch(launch, launcher().blocks[0]);
  int workers = static_cast<int>(min(blocks, static_cast<std::uint64_t>(worker_count())));
  if (observer) workers = 1;

  Progress progress(launch.site.kernel, blocks);
  std::atomic<std::uint64_t> next = 0;
  std::atomic<cudaError_t> failure = cudaSuccess;
  share_work(workers, [&](int worker) {
    try {
      SharedMemory::get();
      Block& block = launcher().blocks[worker];

      for (std::uint64_t index = next++; index < blocks && failure == cudaSuccess; index = next++) {
        if (worker == 0) progress.update(index);
        const cudaError_t status = block.run(launch, index, seed, observer.get());
        if (status != cudaSuccess) failure = status;
      }
    } catch (const std::bad_alloc&) {
      failure = cudaErrorMemoryAllocation;
    }
  });
  if (observer) observer->end_launch();
  return failure;
}

}  // namespace

std::mutex& launch_mutex() { return launcher().mutex; }

void set_lane_seed(std::optional<std::uint64_t> seed) {
  launcher().seed = seed.value_or(0);
  launcher().seeded = seed.has_value();
}

std::optional<std::uint64_t> lane_seed() {
  return launcher().seeded ? std::optional(launcher().seed.load()) : std::nullopt;
}

cudaError_t allow_dynamic_shared(const void* kernel, int bytes) {
  if (bytes < 0 || static_cast<size_t>(bytes) > SharedMemory::kMostDynamicBytes) {
    return record(cudaErrorInvalidValue);
  }
  const std::lock_guard lock(launch_mutex());
  launcher().dynamic_shared_limits[kernel] = bytes;
  return cudaSuccess;
}

void check_launch_bounds(unsigned most_threads, unsigned /*least_blocks*/, unsigned /*cluster*/) {
  if (volume(blockDim) <= most_threads) return;
  Thread& thread = *std::exchange(current_thread, nullptr);
  observe_refusal(current_block->launch(), cudaErrorLaunchOutOfResources);
  current_block->fail(thread, cudaErrorLaunchOutOfResources);
}

void run_grid(const Launch& launch) {
  if (current_thread != nullptr) {
    fprintf(stderr, "%s:%d: the CPU backend does not support a launch from a kernel\n",
            launch.site.file, launch.site.line);
    current_block->fail(*current_thread, cudaErrorNotSupported);
  }
  const std::lock_guard lock(launch_mutex());
  if (const cudaError_t refusal = check(launch); refusal != cudaSuccess) {
    observe_refusal(launch, refusal);
    if (refusal == cudaErrorIllegalAddress) record_kernel_failure(refusal);
    record(refusal);
  } else if (const cudaError_t failure = run_blocks(launch); failure != cudaSuccess) {
    record_kernel_failure(failure);
  }
}

}  // namespace kwb::cpu
