#pragma once

#include "common/cuda/scratch.hpp"
#include "common/spatial/geometry.cuh"

namespace kwb {

// Points on the device, in the order of their input.
struct CloudView {
  const Point* points = nullptr;
  int count = 0;
};

// Points in an order that keeps neighbours together. Each is one 16-byte load: x, y, z, and in w
// its index in the input. Those that are not finite come last, and are stored as nowhere().
struct SortedCloud {
  const float4* points = nullptr;
  int count = 0;

  // Past the end, a point that is nowhere.
  __device__ float4 at(int place) const {
    return place < count ? points[place] : make_float4(kInfinity, kInfinity, kInfinity, 0);
  }
};

__device__ inline int input_index(float4 point) { return __float_as_int(point.w); }

__device__ inline float4 with_index(Point point, int index) {
  const Point stored = is_finite(point) ? point : nowhere();
  return make_float4(stored.x, stored.y, stored.z, __int_as_float(index));
}

// Copies the points into the order that `indices` lists them in.
SortedCloud gather(CloudView cloud, const int* indices, Scratch& scratch, Stream stream);

}  // namespace kwb
