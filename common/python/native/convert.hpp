// Arrays that are given in another type than the kernels take.
#pragma once

#include <cstddef>
#include <cstdint>

#include "common/cuda/device.hpp"

namespace kwb::python {

enum class Element { kInt32, kInt64, kFloat16, kBfloat16, kFloat32 };

struct Given {
  const void* values;  // in device memory
  Element element;
  bool repeated;  // one value stands for all
};

// To is int, std::int64_t or float. An integer that does not fit becomes the nearest that does.
template <class To>
void convert(Given given, To* converted, std::size_t count, Stream stream);

}  // namespace kwb::python
