// The state behind the runtime calls: errors, the current device, streams and memory.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

namespace kwb::cpu {

constexpr int kDevices = 8;

// Leaves an error for cudaGetLastError(), and returns it.
cudaError_t record(cudaError_t error);

// A kernel's failure also comes back from the next call that waits for the device. Unlike a GPU's,
// it is reported once and the device stays usable.
void record_kernel_failure(cudaError_t error);
cudaError_t take_kernel_failure();

int current_device();
bool can_reach(int device);  // from the current one

struct StreamInfo {
  int device;
  int number;  // 0 for the default stream, then in order of creation
};
std::optional<StreamInfo> find_stream(cudaStream_t stream);

struct Allocation {
  // Unused bytes on both sides, in which a small overrun harms nothing.
  static constexpr std::size_t kGap = 1024;

  std::uintptr_t start;
  std::size_t bytes;
  cudaMemoryType type;
  int device;
  const Variable* variable = nullptr;  // one that is declared __device__ or __constant__; no gaps
};

// The allocation that holds `address`, or ends at it.
std::optional<Allocation> find_allocation(const void* address);
std::vector<Allocation> allocations();  // by address
bool is_on_other_device(const void* address);
void free_all(int device);
std::size_t memory_limit();

// Held while a grid runs. Launches from several host threads take turns.
std::mutex& launch_mutex();

}  // namespace kwb::cpu
