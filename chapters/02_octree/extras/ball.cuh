#pragma once

#include <cfloat>

#include "chapters/02_octree/octree.hpp"
#include "common/spatial/geometry.cuh"

namespace kwb::octree {

// What a radius reaches. Floats decide all but the points within rounding error of the surface.
// Those few are decided in double, which many cards run at a 32nd of the speed or less.
struct alignas(16) Ball {
  Point centre;
  float outer2;  // no point is held at a larger squared distance
  float inner2;  // and all are at a smaller one
  float radius;

  // Twice what the margin and the roundings of both sides can add up to.
  static constexpr float kDoubt = 0x1p-18F;

  __device__ static Ball around(Point centre, float radius) {
    return {centre, radius * radius * (1 + kDoubt) + FLT_MIN,
            fminf(radius * radius, FLT_MAX) * (1 - kDoubt) - FLT_MIN, radius};
  }

  __device__ bool touches(const Box& box) const { return dist2(box, centre) <= outer2; }

  __device__ bool swallows(const Box& box) const {
    return length2(fmaxf(centre.x - box.low.x, box.high.x - centre.x),
                   fmaxf(centre.y - box.low.y, box.high.y - centre.y),
                   fmaxf(centre.z - box.low.z, box.high.z - centre.z)) < inner2;
  }

  __device__ bool holds(Point point) const {
    const float rough2 = dist2(point, centre);
    const bool is_close_call = rough2 >= inner2 && rough2 <= outer2;
    return is_close_call ? holds_exactly(point) : rough2 < inner2;
  }

  __device__ bool holds_exactly(Point point) const {
    // The intrinsic is never fused with an addition, so the sum is the same on every processor.
    const auto gap2 = [](double a, double b) { return __dmul_rn(a - b, a - b); };
    return is_finite(point) &&
           gap2(point.x, centre.x) + gap2(point.y, centre.y) + gap2(point.z, centre.z) <=
               gap2(radius * (1 + kRadiusMargin) + kRadiusFloor, 0);
  }
};

}  // namespace kwb::octree
