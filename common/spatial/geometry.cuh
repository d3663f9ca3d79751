// Points and axis-aligned boxes on the device.
#pragma once

#include <cmath>

#include "common/base/point.hpp"
#include "common/cuda/warp.cuh"

namespace kwb {

constexpr float kInfinity = INFINITY;

// Aligned, so that a box is two 16-byte loads.
struct alignas(16) Box {
  alignas(16) Point low;
  alignas(16) Point high;
};

__device__ inline Point position(float4 point) { return {point.x, point.y, point.z}; }

__device__ inline bool is_finite(Point point) {
  return fabsf(point.x) < kInfinity && fabsf(point.y) < kInfinity && fabsf(point.z) < kInfinity;
}

// Infinitely far from every finite point, so that no search needs a test to ignore it.
__device__ inline Point nowhere() { return {kInfinity, kInfinity, kInfinity}; }

__device__ inline Box empty_box() { return {nowhere(), {-kInfinity, -kInfinity, -kInfinity}}; }

// A point that is not finite is in no box.
__device__ inline Box box_around(Point point) {
  return is_finite(point) ? Box{point, point} : empty_box();
}

// Every distance goes through this, so that a box never rounds to farther than a point inside it.
__device__ inline float length2(float x, float y, float z) { return fmaf(z, z, fmaf(y, y, x * x)); }

__device__ inline float dist2(Point a, Point b) { return length2(a.x - b.x, a.y - b.y, a.z - b.z); }

// 0 where the boxes overlap; infinite where either is empty.
__device__ inline float dist2(const Box& a, const Box& b) {
  return length2(fmaxf(fmaxf(a.low.x - b.high.x, b.low.x - a.high.x), 0.0F),
                 fmaxf(fmaxf(a.low.y - b.high.y, b.low.y - a.high.y), 0.0F),
                 fmaxf(fmaxf(a.low.z - b.high.z, b.low.z - a.high.z), 0.0F));
}

__device__ inline float dist2(const Box& box, Point point) {
  const Point nearest{fminf(fmaxf(point.x, box.low.x), box.high.x),
                      fminf(fmaxf(point.y, box.low.y), box.high.y),
                      fminf(fmaxf(point.z, box.low.z), box.high.z)};
  return dist2(nearest, point);
}

__device__ inline Box merge(const Box& a, const Box& b) {
  return {{fminf(a.low.x, b.low.x), fminf(a.low.y, b.low.y), fminf(a.low.z, b.low.z)},
          {fmaxf(a.high.x, b.high.x), fmaxf(a.high.y, b.high.y), fmaxf(a.high.z, b.high.z)}};
}

// The box around the warp's 32 boxes, in every lane. All lanes must call.
__device__ inline Box warp_merge(const Box& box) {
  return {{warp_min(box.low.x), warp_min(box.low.y), warp_min(box.low.z)},
          {warp_max(box.high.x), warp_max(box.high.y), warp_max(box.high.z)}};
}

// The box around the block's boxes, in every lane of its first warp. All threads of a block of
// whole warps must call, once.
__device__ inline Box block_merge(const Box& box) {
  __shared__ Box warp_boxes[kWarpSize];
  const Box merged = warp_merge(box);
  if (lane_index() == 0) warp_boxes[warp_index()] = merged;
  __syncthreads();  // every warp's box is written
  if (warp_index() != 0) return merged;
  return warp_merge(threadIdx.x < blockDim.x / kWarpSize ? warp_boxes[threadIdx.x] : empty_box());
}

}  // namespace kwb
