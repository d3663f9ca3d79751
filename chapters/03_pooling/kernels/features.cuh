// The accessor that lets one kernel take both forms of input. In both, a point's feature is a
// weight times a row of channels.
#pragma once

#include <cuda_fp16.h>

#include "chapters/03_pooling/kernels/kernels.cuh"

namespace kwb::pooling {

// The upper half of a float.
struct Bfloat16 {
  unsigned short bits;
};

__device__ inline float widen(float value) { return value; }
__device__ inline float widen(__half value) { return __half2float(value); }
__device__ inline float widen(Bfloat16 value) {
  return __uint_as_float(unsigned{value.bits} << 16);
}

// Calls `launch` with a value of the input's type. Only that type matters.
template <class Launch>
void with_precision(const Input& input, Launch launch) {
  if (input.precision == Precision::kFloat) launch(float{});
  if (input.precision == Precision::kHalf) launch(__half{});
  if (input.precision == Precision::kBfloat16) launch(Bfloat16{});
}

// Each point has its own row. The compiler removes the multiplication by 1.
template <class T>
struct StoredFeatures {
  static constexpr bool kFused = false;

  Rows<const T> features;

  __device__ float weight(int /*point*/) const { return 1; }
  __device__ const T* row(int point) const { return features[point]; }

  // row() in two steps, for passing a row to another lane.
  __device__ int row_of(int point) const { return point; }
  __device__ Rows<const T> rows() const { return features; }
};

// All the depths of a pixel share its row.
template <class T>
struct FusedFeatures {
  static constexpr bool kFused = true;

  const T* depth;
  Rows<const T> context;
  int pixels_per_image;
  int points_per_image;

  __device__ float weight(int point) const { return widen(depth[point]); }
  __device__ const T* row(int point) const { return context[row_of(point)]; }

  __device__ int row_of(int point) const {
    return point / points_per_image * pixels_per_image + point % pixels_per_image;
  }
  __device__ Rows<const T> rows() const { return context; }
};

template <class T>
FusedFeatures<T> fused_features(const Input& input) {
  const int pixels = input.shape.rows * input.shape.columns;
  return {static_cast<const T*>(input.depth),
          {static_cast<const T*>(input.context), input.shape.channels},
          pixels,
          pixels * input.shape.depths};
}

// Calls `launch` with the accessor for the input's form.
template <class T = float, class Launch>
void with_features(const Input& input, Launch launch) {
  if (input.form == Form::kFused) {
    launch(fused_features<T>(input));
  } else {
    launch(StoredFeatures<T>{{static_cast<const T*>(input.features), input.shape.channels}});
  }
}

}  // namespace kwb::pooling
