// Every CUDA call goes through KWB_CHECK, and every launch is followed by KWB_CHECK_LAUNCH().
#pragma once

#include <cuda_runtime.h>

#include <string>

namespace kwb {

// 12040 gives "12.4".
std::string cuda_version_text(int version);

// Throws the error of error.hpp that fits `status`.
[[noreturn]] void throw_cuda_error(cudaError_t status, const char* call, const char* file,
                                   int line);

inline void check_cuda(cudaError_t status, const char* call, const char* file, int line) {
  if (status != cudaSuccess) throw_cuda_error(status, call, file, line);
}

}  // namespace kwb

#define KWB_CHECK(call) ::kwb::check_cuda((call), #call, __FILE__, __LINE__)
#define KWB_CHECK_LAUNCH() ::kwb::check_cuda(cudaGetLastError(), "a launch", __FILE__, __LINE__)
