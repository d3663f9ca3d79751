#include "common/spatial/curve_sort.cuh"

#include <algorithm>
#include <bit>

#include "common/cuda/check.cuh"
#include "common/cuda/primitives.hpp"
#include "common/spatial/fitted_curve.cuh"

namespace kwb {
namespace {

constexpr int kBlockSize = 256;

// A radix sort takes four passes and a dozen launches whatever the count. Up to this many points
// it is quicker to give each key a counter, while the counters are few enough to stay in L2.
constexpr int kMostForCounting = 1 << 19;
constexpr int kSpareCountingBits = 1;  // 2 to 4 keys a point, so that few points share one
constexpr int kMostCountingBits = 20 + kSpareCountingBits;

// The two clouds, numbered as one: the points, then the queries.
struct BothClouds {
  CloudView points;
  CloudView queries;
  int fine_bits;

  __host__ __device__ int count() const { return points.count + queries.count; }
  __host__ __device__ std::uint32_t query_bit() const { return 1U << (kSampleBits + fine_bits); }
  __host__ __device__ int key_bits() const {
    return kSampleBits + fine_bits + (queries.count > 0 ? 1 : 0);
  }

  __device__ float4 at(int index) const {
    if (index < points.count) return with_index(points.points[index], index);
    return with_index(queries.points[index - points.count], index - points.count);
  }

  __device__ std::uint32_t key(int index, const FittedCurve& curve) const {
    const bool is_query = index >= points.count;
    const Point point = is_query ? queries.points[index - points.count] : points.points[index];
    return short_key(point, curve, fine_bits) | (is_query ? query_bit() : 0);
  }

  [[nodiscard]] CurveOrder split(const float4* sorted, const std::uint32_t* keys) const {
    return {{sorted, points.count},
            {sorted + points.count, queries.count},
            keys,
            keys + points.count,
            query_bit()};
  }
};

// A batch, numbered as one cloud. The sample is the top of the key.
struct AllSamples {
  CloudBatch clouds;
  int sample_bits;
  int fine_bits;

  __host__ __device__ int count() const { return clouds.samples * clouds.count; }
  [[nodiscard]] int key_bits() const { return sample_bits + kSampleBits + fine_bits; }

  __device__ float4 at(int index) const {
    return clouds.at(index / clouds.count, index % clouds.count);
  }

  __device__ std::uint32_t key(int index, const FittedCurve& curve) const {
    const std::uint32_t sample = index / clouds.count;
    return sample << (kSampleBits + fine_bits) | short_key(position(at(index)), curve, fine_bits);
  }

  [[nodiscard]] CurveOrder split(const float4* sorted, const std::uint32_t* keys) const {
    return {.points = {sorted, count()}, .queries = {}, .point_keys = keys};
  }
};

// Counts the points of each key, and tells each point how many came before it.
template <class Clouds>
__global__ void count_keys(Clouds clouds, const FittedCurve* curve, int* counts,
                           KeyValues<std::uint32_t> keys_and_ranks) {
  const int index = thread_index();
  const unsigned lanes = __ballot_sync(kFullMask, index < clouds.count());
  if (index >= clouds.count()) return;
  const std::uint32_t key = clouds.key(index, *curve);
  // Lanes with the same key share one atomic, or a million equal points would queue at one word.
  const unsigned same = __match_any_sync(lanes, key);
  const int leader = __ffs(static_cast<int>(same)) - 1;
  const int first = lane_index() == leader ? atomicAdd(&counts[key], __popc(same)) : 0;
  keys_and_ranks.keys[index] = key;
  keys_and_ranks.values[index] = __shfl_sync(lanes, first, leader) + lower_lanes(same);
}

template <class Clouds>
__global__ void scatter_by_key(Clouds clouds, KeyValues<std::uint32_t> keys_and_ranks,
                               const int* starts, float4* sorted, std::uint32_t* sorted_keys) {
  const int index = thread_index();
  if (index >= clouds.count()) return;
  const std::uint32_t key = keys_and_ranks.keys[index];
  const int place = starts[key] + keys_and_ranks.values[index];
  sorted[place] = clouds.at(index);
  sorted_keys[place] = key;
}

template <class Clouds>
CurveOrder counting_sort(Clouds clouds, const FittedCurve* curve, Scratch& scratch, Stream stream) {
  const int blocks = ceil_div(clouds.count(), kBlockSize);
  const std::size_t keys = std::size_t{1} << clouds.key_bits();
  auto* counts = scratch.take<int>(keys);
  const auto keys_and_ranks = take_pairs<std::uint32_t>(clouds.count(), scratch);
  auto* sorted = scratch.take<float4>(clouds.count());
  auto* sorted_keys = scratch.take<std::uint32_t>(clouds.count());

  KWB_CHECK(cudaMemsetAsync(counts, 0, keys * sizeof(int), stream));
  count_keys<<<blocks, kBlockSize, 0, stream>>>(clouds, curve, counts, keys_and_ranks);
  KWB_CHECK_LAUNCH();
  exclusive_sum(counts, counts, keys, scratch, stream);
  scatter_by_key<<<blocks, kBlockSize, 0, stream>>>(clouds, keys_and_ranks, counts, sorted,
                                                    sorted_keys);
  KWB_CHECK_LAUNCH();
  return clouds.split(sorted, sorted_keys);
}

template <class Clouds>
__global__ void make_curve_keys(Clouds clouds, const FittedCurve* curve,
                                KeyValues<std::uint32_t> pairs) {
  const int index = thread_index();
  if (index >= clouds.count()) return;
  pairs.keys[index] = clouds.key(index, *curve);
  pairs.values[index] = index;
}

template <class Clouds>
__global__ void gather_clouds(Clouds clouds, const int* indices, float4* sorted) {
  const int place = thread_index();
  if (place < clouds.count()) sorted[place] = clouds.at(indices[place]);
}

template <class Clouds>
CurveOrder radix_sort(Clouds clouds, const FittedCurve* curve, Scratch& scratch, Stream stream) {
  const int blocks = ceil_div(clouds.count(), kBlockSize);
  const auto pairs = take_pairs<std::uint32_t>(clouds.count(), scratch);
  const auto spare = take_pairs<std::uint32_t>(clouds.count(), scratch);
  auto* sorted = scratch.take<float4>(clouds.count());

  make_curve_keys<<<blocks, kBlockSize, 0, stream>>>(clouds, curve, pairs);
  KWB_CHECK_LAUNCH();
  const auto order =
      sort_pairs(pairs, spare, clouds.count(), 0, clouds.key_bits(), scratch, stream);
  gather_clouds<<<blocks, kBlockSize, 0, stream>>>(clouds, order.values, sorted);
  KWB_CHECK_LAUNCH();
  return clouds.split(sorted, order.keys);
}

template <class Clouds>
CurveOrder sort_clouds(Clouds clouds, const FittedCurve* curve, Scratch& scratch, Stream stream) {
  CurveOrder order = clouds.key_bits() > kMostCountingBits
                         ? radix_sort(clouds, curve, scratch, stream)
                         : counting_sort(clouds, curve, scratch, stream);
  order.curve = curve;
  order.fine_bits = clouds.fine_bits;
  return order;
}

int bits_of(int number) { return static_cast<int>(std::bit_width(static_cast<unsigned>(number))); }

// `cloud_bits` of the key say which cloud a point is of.
int choose_fine_bits(int count, int cloud_bits) {
  if (count > kMostForCounting) return 32 - kSampleBits - std::max(cloud_bits, 1);
  return std::max(bits_of(count) + kSpareCountingBits - kSampleBits - cloud_bits, 1);
}

}  // namespace

CurveOrder sort_along_curve(CloudView points, CloudView queries, Scratch& scratch, Stream stream) {
  if (points.count + queries.count == 0) return {};
  const FittedCurve* curve = fit_curve(points, scratch, stream);
  const int fine_bits = choose_fine_bits(points.count + queries.count, queries.count > 0 ? 1 : 0);
  return sort_clouds(BothClouds{points, queries, fine_bits}, curve, scratch, stream);
}

CurveOrder sort_queries(const CurveOrder& order, CloudView queries, Scratch& scratch,
                        Stream stream) {
  if (order.points.count == 0) return sort_along_curve({}, queries, scratch, stream);
  CurveOrder both = order;
  both.queries = {};
  if (queries.count == 0) return both;
  // Alone, the queries are sorted as if they were the points, and need no bit to mark them.
  const CurveOrder alone =
      sort_clouds(BothClouds{queries, {}, order.fine_bits}, order.curve, scratch, stream);
  both.queries = alone.points;
  both.query_keys = alone.point_keys;
  both.query_bit = 0;
  return both;
}

CurveOrder sort_batch(CloudBatch clouds, const FittedCurve* curve, Scratch& scratch,
                      Stream stream) {
  const int sample_bits = bits_of(clouds.samples - 1);
  const int fine_bits = choose_fine_bits(clouds.samples * clouds.count, sample_bits);
  return sort_clouds(AllSamples{clouds, sample_bits, fine_bits}, curve, scratch, stream);
}

}  // namespace kwb
