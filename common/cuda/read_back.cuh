#pragma once

#include "common/cuda/check.cuh"
#include "common/cuda/device.hpp"

namespace kwb {

// One value from the device, once the work that is queued on `stream` has finished.
template <class T>
T read_back(const T* device, Stream stream) {
  T value{};
  KWB_CHECK(cudaMemcpyAsync(&value, device, sizeof(T), cudaMemcpyDeviceToHost, stream));
  synchronize(stream);
  return value;
}

}  // namespace kwb
