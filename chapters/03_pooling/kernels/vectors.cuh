// Four channels at a time where the arrays allow it, else one. A kernel takes `Vector`, float4 or
// float, as a template parameter and uses these overloads.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include "chapters/03_pooling/kernels/features.cuh"

namespace kwb::pooling {

template <class Vector>
constexpr int kWidth = std::is_same_v<Vector, float4> ? 4 : 1;

struct alignas(8) Half4 {
  __half2 low, high;
};

struct alignas(8) Bfloat4 {
  unsigned low, high;
};

__device__ inline float4 widen(float4 value) { return value; }
__device__ inline float4 widen(Bfloat4 value) {
  return {__uint_as_float(value.low << 16), __uint_as_float(value.low & 0xffff0000),
          __uint_as_float(value.high << 16), __uint_as_float(value.high & 0xffff0000)};
}
__device__ inline float4 widen(Half4 value) {
  const float2 low = __half22float2(value.low);
  const float2 high = __half22float2(value.high);
  return {low.x, low.y, high.x, high.y};
}

// A row of channels as a row of vectors.
template <class Vector>
__device__ Vector* as_vectors(float* row) {
  return reinterpret_cast<Vector*>(row);
}

template <class Vector>
__device__ const Vector* as_vectors(const float* row) {
  return reinterpret_cast<const Vector*>(row);
}

template <class Vector, class T, std::enable_if_t<sizeof(T) == 2, int> = 0>
__device__ auto as_vectors(const T* row) {
  using Four = std::conditional_t<std::is_same_v<T, __half>, Half4, Bfloat4>;
  return reinterpret_cast<const std::conditional_t<kWidth<Vector> == 1, T, Four>*>(row);
}

template <class Vector, class T>
__device__ Vector load(const T* row, int vector) {
  return widen(as_vectors<Vector>(row)[vector]);
}

__device__ inline float scaled(float weight, float value) { return weight * value; }
__device__ inline float4 scaled(float weight, float4 value) {
  return {weight * value.x, weight * value.y, weight * value.z, weight * value.w};
}

__device__ inline float add_scaled(float sum, float weight, float value) {
  return sum + weight * value;
}
__device__ inline float4 add_scaled(float4 sum, float weight, float4 value) {
  return {sum.x + weight * value.x, sum.y + weight * value.y, sum.z + weight * value.z,
          sum.w + weight * value.w};
}

__device__ inline void atomic_add(float* total, float value) { atomicAdd(total, value); }
__device__ inline void atomic_add(float4* total, float4 value) {
#if __CUDA_ARCH__ < 900
  atomicAdd(&total->x, value.x);
  atomicAdd(&total->y, value.y);
  atomicAdd(&total->z, value.z);
  atomicAdd(&total->w, value.w);
#else
  atomicAdd(total, value);
#endif
}

// Calls `launch` with a float4 if every row of the input and of `others` starts on a whole vector,
// and with a float otherwise. Only the argument's type matters.
template <class Launch>
void with_vector(const Input& input, std::initializer_list<const float*> others, Launch launch) {
  const auto aligned = [](const void* array, std::size_t bytes) {
    return reinterpret_cast<std::uintptr_t>(array) % bytes == 0;
  };
  bool wide = input.shape.channels % kWidth<float4> == 0 &&
              aligned(input.form == Form::kFused ? input.context : input.features,
                      input.precision == Precision::kFloat ? sizeof(float4) : sizeof(Half4));
  for (const float* array : others) wide = wide && aligned(array, sizeof(float4));
  if (wide) {
    launch(float4{});
  } else {
    launch(float{});
  }
}

// Both choices at once: calls `launch(features, vector)`.
template <class T = float, class Launch>
void with_features_and_vector(const Input& input, const float* pooled, Launch launch) {
  with_features<T>(input, [&](auto features) {
    with_vector(input, {pooled}, [&](auto vector) { launch(features, vector); });
  });
}

// The same, for a kernel that takes 16-bit input too.
template <class Launch>
void with_any_precision(const Input& input, const float* pooled, Launch launch) {
  with_precision(input, [&]<class T>(T) { with_features_and_vector<T>(input, pooled, launch); });
}

}  // namespace kwb::pooling
