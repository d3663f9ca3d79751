#include "common/cuda/check.cuh"

#include <string>
#include <string_view>

#include "common/base/error.hpp"

namespace kwb {

std::string cuda_version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

namespace {

// The runtime reports a missing driver as an old one.
std::string driver_problem() {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    return "No GPU was found: no NVIDIA driver is installed.";
  }
  return "The NVIDIA driver is too old: it supports CUDA " + cuda_version_text(driver) +
         ", and this was built with CUDA " + cuda_version_text(CUDART_VERSION) +
         ". Update the driver, or build with an older toolkit.";
}

}  // namespace

void throw_cuda_error(cudaError_t status, const char* call, const char* file, int line) {
  static_cast<void>(cudaGetLastError());  // or the next launch would be blamed for it
  switch (status) {
    case cudaErrorNoDevice:
      throw NoDevice("No GPU was found.");
    case cudaErrorInsufficientDriver:
    case cudaErrorUnsupportedPtxVersion:
      throw NoDevice(driver_problem());
    case cudaErrorNoKernelImageForDevice:
      throw NoDevice(
          "This build has no code for this GPU. It needs compute capability 7.5 or later; for a "
          "newer card, build again with CMAKE_CUDA_ARCHITECTURES set to its capability.");
    case cudaErrorMemoryAllocation:
      throw OutOfMemory("The device has too little free memory.");
    default:
      const std::string_view path = file;
      throw DeviceError("CUDA failed in " + std::string(call) + " at " +
                        std::string(path.substr(path.rfind('/') + 1)) + ":" + std::to_string(line) +
                        ": " + cudaGetErrorString(status) + ".");
  }
}

}  // namespace kwb
