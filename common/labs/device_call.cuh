// A call, with each of its arrays in the kind of memory where it belongs.
#pragma once

#include <cuda_runtime.h>

#include <cstring>

#include "common/labs/job.hpp"

// The grader appends this to a submission. It casts the arguments and calls solve().
void kwb_lab_entry(void* const* arguments, cudaStream_t stream);

namespace kwb::labs {

inline void require(cudaError_t status) {
  if (status != cudaSuccess) give_up(cudaGetErrorString(status));
}

class DeviceCall {
 public:
  explicit DeviceCall(Call& call) : call_(call) {
    for (auto& [memory, bytes] : call.arguments) {
      void* pointer = bytes.data();
      if (memory == Memory::kDevice) require(cudaMalloc(&pointer, bytes.size()));
      if (memory == Memory::kPinned) require(cudaMallocHost(&pointer, bytes.size()));
      pointers_.push_back(pointer);
    }
  }
  DeviceCall(const DeviceCall&) = delete;
  DeviceCall& operator=(const DeviceCall&) = delete;
  ~DeviceCall() {
    for_each(Memory::kDevice, [](void* array, char*, std::size_t) { cudaFree(array); });
    for_each(Memory::kPinned, [](void* array, char*, std::size_t) { cudaFreeHost(array); });
  }

  void upload() {
    for_each(Memory::kPinned, [](void* array, const char* kept, std::size_t bytes) {
      std::memcpy(array, kept, bytes);
    });
    for_each(Memory::kDevice, [](void* array, const char* kept, std::size_t bytes) {
      require(cudaMemcpy(array, kept, bytes, cudaMemcpyHostToDevice));
    });
  }

  // Pinned arrays come first, since a cudaMemcpy would make up for a wait that solve() left out.
  void download() {
    for_each(Memory::kPinned, [](const void* array, char* kept, std::size_t bytes) {
      std::memcpy(kept, array, bytes);
    });
    for_each(Memory::kDevice, [](const void* array, char* kept, std::size_t bytes) {
      require(cudaMemcpy(kept, array, bytes, cudaMemcpyDeviceToHost));
    });
  }

  void solve(cudaStream_t stream) const { kwb_lab_entry(pointers_.data(), stream); }

  // So that events on `stream` time the work of all streams.
  void solve_whole(cudaStream_t stream) const {
    solve(stream);
    if (call_.allowed.streams) cudaDeviceSynchronize();
  }

 private:
  template <class Visit>
  void for_each(Memory wanted, Visit visit) {
    for (std::size_t i = 0; i < pointers_.size(); ++i) {
      auto& [memory, bytes] = call_.arguments[i];
      if (memory == wanted && !bytes.empty()) visit(pointers_[i], bytes.data(), bytes.size());
    }
  }

  Call& call_;
  std::vector<void*> pointers_;
};

}  // namespace kwb::labs
