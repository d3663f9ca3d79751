// The tree of step 7, once for each cloud of a batch.
#pragma once

#include "chapters/02_octree/extras/forest.hpp"
#include "chapters/02_octree/kernels/curve_tree.cuh"

namespace kwb::octree {

// A Box, with two facts about its points in what is padding there.
struct alignas(16) Bounds {
  Point low;
  int points;
  Point high;
  unsigned first_index;  // the least of their indices

  __device__ Box box() const { return {low, high}; }
};

constexpr unsigned kNoIndex = ~0U;

// Each array has a row for each sample. As in a BoxTree, a row of boxes is padded with empty ones.
struct Forest {
  CurveOrder order;
  int count;  // of a row of points
  int top;
  const Bounds* levels[kMostLevels];
  int level_sizes[kMostLevels];

  __device__ SortedCloud cloud(int sample) const {
    return {order.points.points + sample * count, count};
  }

  __device__ Bounds bounds(int sample, int level, int node) const {
    return levels[level][sample * level_sizes[level] + node];
  }
};

inline CloudBatch batch_view(Batch batch) {
  return {batch.points, static_cast<int>(batch.count), static_cast<int>(batch.samples),
          batch.lengths};
}

constexpr int kSearchWarps = 2;

// Queries in the order in which warps take them. A warp's are all of one sample.
struct Queries {
  CloudBatch input;
  const float4* sorted;  // or null
  int each_warp;         // fewer than 32 where that would leave the card idle
  int sample_warps;

  [[nodiscard]] int blocks() const { return ceil_div(input.samples * sample_warps, kSearchWarps); }
};

Queries order_queries(const Forest& forest, Batch queries, Scratch& scratch, Stream stream);

// A lane without a query stays for the others'. It is nowhere, and has a row of -1.
struct LaneQuery {
  int sample;
  int row;  // of its answer
  Point point;
};

__device__ inline LaneQuery lane_query(const Queries& queries) {
  const int warp = static_cast<int>(blockIdx.x) * kSearchWarps + warp_index();
  const int sample = warp / queries.sample_warps;
  const int place = warp % queries.sample_warps * queries.each_warp + lane_index();
  const CloudBatch& input = queries.input;
  if (sample >= input.samples || lane_index() >= queries.each_warp || place >= input.count) {
    return {sample, -1, nowhere()};
  }
  const int first = sample * input.count;
  const float4 query =
      queries.sorted != nullptr ? queries.sorted[first + place] : input.at(sample, place);
  return {sample, first + input_index(query), position(query)};
}

}  // namespace kwb::octree
