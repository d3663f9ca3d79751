#include "chapters/02_octree/extras/forest.cuh"

#include <algorithm>
#include <cstddef>

#include "common/cuda/check.cuh"
#include "common/spatial/fitted_curve.cuh"

namespace kwb::octree {
namespace {

constexpr int kBoundWarps = 8;
constexpr int kMostUnsorted = 1 << 15;  // queries; more pay for their sort
constexpr int kBusyWarps = 64;          // for each multiprocessor

// A warp for each box of a level, which bounds 32 points or 32 boxes of the level below.
__global__ void bound_groups(const __grid_constant__ Forest forest, int level, int boxes,
                             Bounds* bounds) {
  const int place = static_cast<int>(blockIdx.x) * kBoundWarps + warp_index();
  if (place >= boxes) return;
  const int sample = place / forest.level_sizes[level];
  const int item = place % forest.level_sizes[level] * kFanOut + lane_index();

  Bounds mine{empty_box().low, 0, empty_box().high, kNoIndex};
  if (level == 0) {
    const float4 point = forest.cloud(sample).at(item);
    const auto index = static_cast<unsigned>(input_index(point));
    if (is_finite(position(point))) mine = {position(point), 1, position(point), index};
  } else if (item < forest.level_sizes[level - 1]) {
    mine = forest.bounds(sample, level - 1, item);
  }
  const Box box = warp_merge(mine.box());
  const Bounds all{box.low, warp_sum(mine.points), box.high, warp_min(mine.first_index)};
  if (lane_index() == 0) bounds[place] = all;
}

}  // namespace

std::any build_forest(Batch clouds, Scratch& scratch, Stream stream) {
  const CloudBatch batch = batch_view(clouds);
  Forest forest{};
  forest.count = batch.count;
  if (batch.samples == 0) return forest;
  if (batch.count > 0) {
    const FittedCurve* curve =
        fit_curve({batch.points, batch.samples * batch.count}, scratch, stream);
    forest.order = sort_batch(batch, curve, scratch, stream);
  }
  for (int items = std::max(batch.count, 1);; ++forest.top) {
    items = ceil_div(items, kFanOut);
    forest.level_sizes[forest.top] = ceil_div(items, kFanOut) * kFanOut;
    const int boxes = batch.samples * forest.level_sizes[forest.top];
    auto* bounds = scratch.take<Bounds>(boxes);
    bound_groups<<<ceil_div(boxes, kBoundWarps), kBoundWarps * kWarpSize, 0, stream>>>(
        forest, forest.top, boxes, bounds);
    KWB_CHECK_LAUNCH();
    forest.levels[forest.top] = bounds;
    if (items <= kFanOut) return forest;
  }
}

std::any as_curve_tree(const std::any& built) {
  static_assert(sizeof(Bounds) == sizeof(Box) && offsetof(Bounds, high) == offsetof(Box, high));
  const auto forest = std::any_cast<Forest>(built);
  CurveTree tree{forest.order, {forest.order.points, forest.top}};
  for (int level = 0; level <= forest.top; ++level) {
    tree.boxes.levels[level] = reinterpret_cast<const Box*>(forest.levels[level]);
  }
  return tree;
}

Queries order_queries(const Forest& forest, Batch queries, Scratch& scratch, Stream stream) {
  const CloudBatch batch = batch_view(queries);
  const int count = batch.samples * batch.count;
  const int each_warp = std::clamp(count / (kBusyWarps * multiprocessor_count()), 1, kWarpSize);
  const bool sorts = count > kMostUnsorted && forest.count > 0;
  return {batch,
          sorts ? sort_batch(batch, forest.order.curve, scratch, stream).points.points : nullptr,
          each_warp, ceil_div(batch.count, each_warp)};
}

}  // namespace kwb::octree
