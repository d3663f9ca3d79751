#include "common/spatial/fitted_curve.cuh"

#include "common/cuda/check.cuh"
#include "common/cuda/warp_sort.cuh"

namespace kwb {
namespace {

// One point from each of kSamples equal stretches of the input. Its place in the stretch is
// scrambled, or a scan with a fixed row length could be sampled in one column.
__device__ Point sample_point(CloudView cloud, int sample) {
  if (cloud.count == 0) return nowhere();
  const std::uint64_t scrambled = static_cast<std::uint32_t>(sample * sample * 0x9E3779B9U) >> 16;
  const std::uint64_t place = static_cast<std::uint64_t>(sample) << 16 | scrambled;
  return cloud.points[place * cloud.count >> (16 + kSampleBits)];
}

// The median of the lanes' values that are finite, or 0, in every lane. All lanes must call.
__device__ float warp_median(float value) {
  int below = 0;
  for (int other = 0; other < kWarpSize; ++other) {
    below += __shfl_sync(kFullMask, value, other) < value ? 1 : 0;
  }
  const int finite = __popc(__ballot_sync(kFullMask, value < kInfinity));
  return finite == 0 ? 0 : warp_max(below <= (finite - 1) / 2 ? value : -kInfinity);
}

// Medians of 32 points are rough, but outliers do not move them. All lanes must call.
__device__ NestedCubes fit_cubes(Point point) {
  if (!is_finite(point)) point = nowhere();
  const Point centre{warp_median(point.x), warp_median(point.y), warp_median(point.z)};
  const Point offset{point.x - centre.x, point.y - centre.y, point.z - centre.z};
  const float farthest = fmaxf(fmaxf(fabsf(offset.x), fabsf(offset.y)), fabsf(offset.z));
  // Copies of the centre say nothing about the cloud's size.
  const float typical = warp_median(farthest > 0 ? farthest : kInfinity);
  constexpr int kMarginBits = 5;  // the first cube holds all but outliers
  return {centre, NestedCubes::exponent_above({typical, 0, 0}) + kMarginBits};
}

// Every block computes all of the sample's keys, and ranks its share of them by counting. That
// repeats work, but is over sooner than a sort by one block.
__global__ void __launch_bounds__(kSamples) rank_samples(CloudView cloud, FittedCurve* curve) {
  __shared__ NestedCubes cubes;
  __shared__ std::uint64_t keys[kSamples];
  // Transposed, so that the first warp's points come from all over the input.
  const Point point = sample_point(cloud, lane_index() * kWarpSize + warp_index());
  if (warp_index() == 0) {
    const NestedCubes fitted = fit_cubes(point);
    if (lane_index() == 0) cubes = fitted;
    if (thread_index() == 0) curve->cubes = fitted;
  }
  __syncthreads();  // the cubes are known
  const std::uint64_t my_key = cubes.long_key(point);
  if (gridDim.x == 1) {
    const int rank = static_cast<int>(threadIdx.x);
    curve->tree[FittedCurve::node_of_rank(rank)] = block_sort<kSamples>(my_key, keys);
    return;
  }
  keys[threadIdx.x] = my_key;
  __syncthreads();  // all keys are known

  const int blocks = static_cast<int>(gridDim.x);
  for (int mine = warp_index() * blocks + static_cast<int>(blockIdx.x); mine < kSamples;
       mine += kWarpSize * blocks) {
    const std::uint64_t key = keys[mine];
    int rank = 0;
    for (int other = lane_index(); other < kSamples; other += kWarpSize) {
      const std::uint64_t other_key = keys[other];
      rank += other_key < key || (other_key == key && other < mine) ? 1 : 0;
    }
    rank = warp_inclusive_sum(rank);
    if (lane_index() == kWarpSize - 1) curve->tree[FittedCurve::node_of_rank(rank)] = key;
  }
}

}  // namespace

const FittedCurve* fit_curve(CloudView cloud, Scratch& scratch, Stream stream) {
  auto* curve = scratch.take<FittedCurve>(1);
  // A tiny cloud gets the one block: a card hardly notices, and the simulator is spared the
  // repeats.
  const int blocks = cloud.count < 2 * kSamples ? 1 : multiprocessor_count();
  rank_samples<<<blocks, kSamples, 0, stream>>>(cloud, curve);
  KWB_CHECK_LAUNCH();
  return curve;
}

}  // namespace kwb
