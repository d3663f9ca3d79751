// Device-wide algorithms run as plain loops on the host: they are not observed or counted.
#pragma once

#include <cuda_runtime.h>

#include <initializer_list>

namespace kwb::cpu {

struct Span {
  const void* start;
  size_t bytes;
};

// While it is set, host code may touch device memory.
extern constinit thread_local bool in_library;

// Fails unless the stream and the arrays belong to the current device.
cudaError_t check_library_call(cudaStream_t stream, std::initializer_list<Span> arrays);

// Empty for an iterator that is no pointer.
template <class Iterator>
Span span_of(Iterator first, size_t count) {
  if constexpr (std::is_pointer_v<Iterator>) return {first, count * sizeof *first};
  return {nullptr, 0};
}

// CUB's protocol: a call without storage asks how much is needed.
template <class Work>
cudaError_t library_call(void* storage, size_t& bytes, size_t needed, cudaStream_t stream,
                         std::initializer_list<Span> arrays, Work work) {
  if (storage == nullptr) {
    bytes = needed;
    return cudaSuccess;
  }
  if (bytes < needed) return cudaErrorInvalidValue;
  cudaError_t status = check_library_call(stream, {{storage, needed}});
  if (status == cudaSuccess) status = check_library_call(stream, arrays);
  in_library = true;
  if (status == cudaSuccess) work();
  in_library = false;
  return status;
}

}  // namespace kwb::cpu
