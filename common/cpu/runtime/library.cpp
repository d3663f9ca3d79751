// The runtime's part of the stand-ins for CUB's device-wide algorithms.
#include <cub/util_device.cuh>

#include "common/cpu/runtime/device.hpp"

namespace kwb::cpu {

constinit thread_local bool in_library = false;

cudaError_t check_library_call(cudaStream_t stream, std::initializer_list<Span> arrays) {
  const auto found = find_stream(stream);
  if (!found || found->device != current_device()) return record(cudaErrorInvalidResourceHandle);
  for (const Span& array : arrays) {
    if (array.bytes == 0) continue;
    const auto allocation = find_allocation(array.start);
    const auto end = reinterpret_cast<std::uintptr_t>(array.start) + array.bytes;
    if (!allocation || end > allocation->start + allocation->bytes ||
        is_on_other_device(array.start)) {
      return record(cudaErrorIllegalAddress);
    }
  }
  return cudaSuccess;
}

}  // namespace kwb::cpu
