#include "common/python/native/convert.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <climits>
#include <type_traits>

#include "common/cuda/check.cuh"
#include "common/cuda/warp.cuh"

namespace kwb::python {
namespace {

constexpr int kThreads = 256;

template <class T>
__device__ T value_at(Given given, std::size_t index) {
  return static_cast<const T*>(given.values)[given.repeated ? 0 : index];
}

template <class To>
__global__ void convert_values(Given given, To* converted, std::size_t count) {
  const std::size_t index = std::size_t{blockIdx.x} * kThreads + threadIdx.x;
  if (index >= count) return;
  if constexpr (std::is_same_v<To, float>) {
    if (given.element == Element::kFloat16) {
      converted[index] = __half2float(value_at<__half>(given, index));
    } else if (given.element == Element::kBfloat16) {
      converted[index] = __bfloat162float(value_at<__nv_bfloat16>(given, index));
    } else {
      converted[index] = value_at<float>(given, index);
    }
  } else {
    std::int64_t value = given.element == Element::kInt64 ? value_at<std::int64_t>(given, index)
                                                          : value_at<int>(given, index);
    if (std::is_same_v<To, int> && value != static_cast<int>(value)) {
      value = value < 0 ? INT_MIN : INT_MAX;
    }
    converted[index] = static_cast<To>(value);
  }
}

}  // namespace

template <class To>
void convert(Given given, To* converted, std::size_t count, Stream stream) {
  if (count == 0) return;
  const auto blocks = static_cast<unsigned>(ceil_div(count, kThreads));
  convert_values<<<blocks, kThreads, 0, stream>>>(given, converted, count);
  KWB_CHECK_LAUNCH();
}

template void convert(Given, int*, std::size_t, Stream);
template void convert(Given, std::int64_t*, std::size_t, Stream);
template void convert(Given, float*, std::size_t, Stream);

}  // namespace kwb::python
