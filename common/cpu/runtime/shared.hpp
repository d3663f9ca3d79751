// The shared memory of the block that a host thread runs. Each array lies between two gaps, so
// that an overrun harms nothing and can be told from an access to the next array.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <vector>

namespace kwb::cpu {

class SharedMemory {
 public:
  static constexpr std::size_t kBytes = std::size_t{16} << 20;  // addresses, mostly never touched
  static constexpr std::size_t kGap = 16 << 10;
  static constexpr std::size_t kMostDynamicBytes = cudaDeviceProp{}.sharedMemPerBlockOptin;

  struct Array {
    const SharedDeclaration* declaration;
    std::size_t offset;
  };

  // The calling thread's.
  static SharedMemory& get();

  SharedMemory();
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory();

  [[nodiscard]] char* base() const { return base_; }
  // By offset. The first is the dynamic array.
  [[nodiscard]] const std::vector<Array>& arrays() const { return arrays_; }
  // Null if there is no room.
  char* place(const SharedDeclaration& declaration);

 private:
  char* base_ = nullptr;
  std::vector<Array> arrays_;
};

}  // namespace kwb::cpu
