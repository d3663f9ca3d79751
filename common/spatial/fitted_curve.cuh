// A Hilbert curve that is fitted to a sample of the cloud, and not to its bounds.
//
// A grid over the bounds fails when scales differ: one point at 1e9 leaves all the others in one
// cell. Here a point gets a long key that resolves any scale, and that key is then shortened to
// its rank among the sample's keys, which spends the bits where the points are.
#pragma once

#include <cstdint>

#include "common/spatial/curves.cuh"
#include "common/spatial/sorted_cloud.cuh"

namespace kwb {

constexpr int kSampleBits = 10;
constexpr int kSamples = 1 << kSampleBits;
constexpr std::uint64_t kLastLongKey = ~std::uint64_t{0};

// Nested cubes around the cloud's middle, each 16 times as wide as the one before. A point's long
// key is the smallest cube that holds it, then its Hilbert key within that cube.
struct NestedCubes {
  Point centre;
  int first_exponent;  // the first cube reaches 2^this from the centre

  static constexpr int kCellBits = 19;  // 3 x 19 bits leave 7 for the cube
  static constexpr int kGrowthBits = 4;
  static constexpr int kMantissaBits = 23;  // of a float
  static constexpr int kBias = 127;

  __device__ std::uint64_t long_key(Point point) const {
    if (!is_finite(point)) return kLastLongKey;
    const Point offset{point.x - centre.x, point.y - centre.y, point.z - centre.z};
    const int beyond = max(exponent_above(offset) - first_exponent, 0);
    const int cube = (beyond + kGrowthBits - 1) / kGrowthBits;
    const int exponent = min(first_exponent + cube * kGrowthBits, kBias - 1);
    const float scale = __int_as_float((kBias - exponent) << kMantissaBits);  // 2^-exponent
    const uint3 cell{cell_on_axis(offset.x * scale), cell_on_axis(offset.y * scale),
                     cell_on_axis(offset.z * scale)};
    return static_cast<std::uint64_t>(cube) << (3 * kCellBits) | hilbert_key<kCellBits>(cell);
  }

  // The least e for which all of the offset's coordinates are smaller than 2^e.
  __device__ static int exponent_above(Point offset) {
    const float farthest = fmaxf(fmaxf(fabsf(offset.x), fabsf(offset.y)), fabsf(offset.z));
    return (__float_as_int(farthest) >> kMantissaBits) - kBias + 1;
  }

  // The centre lies a third of the way along the grid. Halfway, it would be a corner of cells of
  // every size, and a thin wall through it would be cut in two sheets that overlap.
  __device__ static std::uint32_t cell_on_axis(float unit_offset) {
    constexpr float kThird = (1 << kCellBits) / 3.0F;
    return static_cast<std::uint32_t>(fminf(fmaxf(unit_offset + 1, 0.0F), 2.0F) * kThird);
  }
};

struct FittedCurve {
  NestedCubes cubes;
  // The sample's long keys as a search tree: node n has children 2n and 2n + 1, and 0 is unused. In
  // a sorted array, every step of a binary search would touch other cache lines in every lane.
  std::uint64_t tree[kSamples];

  // The node of the key that has `rank` smaller ones. The largest key is left over, for node 0.
  __device__ static int node_of_rank(int rank) {
    return rank + 1 == kSamples ? 0 : (kSamples + rank + 1) >> __ffs(rank + 1);
  }
};

// How far `distance` is along `length`, in [0, 1]. Before the first sample and after the last no
// length is known, so there the scale is logarithmic.
__device__ inline float linear_part(std::uint64_t distance, std::uint64_t length) {
  return __fdividef(static_cast<float>(distance), static_cast<float>(length));
}
__device__ inline float logarithmic_part(std::uint64_t distance) {
  return __log2f(static_cast<float>(distance) + 1) / 64;
}

// A key of kSampleBits + `fine_bits` bits, in the order of the long keys: how many samples come
// before the point, then how far it is on the way to the next. Points that are not finite, and no
// others, get the largest key.
__device__ inline std::uint32_t short_key(Point point, const FittedCurve& curve, int fine_bits) {
  const std::uint64_t key = curve.cubes.long_key(point);
  const std::uint32_t largest = (std::uint32_t{kSamples} << fine_bits) - 1;
  if (key == kLastLongKey) return largest;
  int node = 1;
#pragma unroll
  for (int depth = 0; depth < kSampleBits; ++depth)
    node = 2 * node + (curve.tree[node] <= key ? 1 : 0);
  // The node's bits are the turns taken. The samples on either side are where it last turned each
  // way.
  const std::uint64_t below = curve.tree[node >> __ffs(node)];
  const std::uint64_t above = curve.tree[node >> __ffs(~node)];
  const auto before = static_cast<std::uint32_t>(node - kSamples);
  float part = 0;
  if (before == 0) {
    part = 1 - logarithmic_part(above - key);
  } else if (before == kSamples - 1 || above == kLastLongKey) {
    part = logarithmic_part(key - below);
  } else {
    part = linear_part(key - below, above - below);
  }
  const auto steps = static_cast<float>(1 << fine_bits);
  const auto fine = static_cast<std::uint32_t>(fminf(fmaxf(part * steps, 0.0F), steps - 1));
  return min((before << fine_bits) + fine, largest - 1);
}

// The curve, on the device.
const FittedCurve* fit_curve(CloudView cloud, Scratch& scratch, Stream stream);

}  // namespace kwb
