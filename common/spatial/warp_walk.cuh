// A warp walks a BoxTree for all of its queries at once, so that its lanes never part ways.
#pragma once

#include "common/spatial/box_tree.cuh"

namespace kwb {

// A child that waits for its turn: its distance, with its lane in place of the lowest bits. Floats
// of 0 or more compare as their bits do, so one warp_min finds both the nearest and who has it.
// Dropping the bits rounds the distance down, which is the safe way.
constexpr unsigned kLaneBits = kWarpSize - 1;
constexpr unsigned kNoChild = ~0U;

__device__ inline unsigned waiting_child(float gap2) {
  return (__float_as_uint(gap2) & ~kLaneBits) | lane_index();
}

__device__ inline Point point_of_lane(Point point, int lane) {
  return {__shfl_sync(kFullMask, point.x, lane), __shfl_sync(kFullMask, point.y, lane),
          __shfl_sync(kFullMask, point.z, lane)};
}

// One warp's walk; see walk_together().
template <int kFewQueries, class Radius2, class Visit>
struct WarpWalk {
  const BoxTree& tree;
  Point query;
  Box around_queries;
  int skipped_leaf;
  Radius2 radius2;
  Visit visit;

  // This lane's child, as it waits. For many queries one test against their common box is
  // cheapest; for a few, which may lie far apart, a test against each rules out more children.
  __device__ unsigned test_child(const Box box, unsigned needy) const {
    if (__popc(needy) > kFewQueries) return waiting_child(dist2(box, around_queries));
    unsigned waiting = kNoChild;
    while (needy != 0) {
      const int lane = pop_lane(needy);
      const float gap2 = dist2(box, point_of_lane(query, lane));
      if (gap2 < __shfl_sync(kFullMask, radius2(), lane))
        waiting = min(waiting, waiting_child(gap2));
    }
    return waiting;
  }

  // Walks the children of `node`, which are boxes of level kLevel. The level is a template
  // argument, so the recursion unrolls into nested loops and its stack is in registers.
  template <int kLevel>
  __device__ void descend(int node, unsigned needy) const {
    // Above the tree's top a node has one child, which holds everything.
    const bool has_boxes = kLevel == 0 || kLevel <= tree.top;
    const Box* boxes = tree.levels[kLevel];
    const int my_child = node * kFanOut + lane_index();
    unsigned waiting = my_child == 0 ? 0 : kNoChild;
    if (has_boxes) waiting = test_child(boxes[my_child], needy);
    if (kLevel == 0 && my_child == skipped_leaf) waiting = kNoChild;

    for (unsigned nearest = warp_min(waiting);
         (nearest & ~kLaneBits) < warp_max(__float_as_uint(radius2()));
         nearest = warp_min(waiting)) {
      if (waiting == nearest) waiting = kNoChild;
      const int child = node * kFanOut + static_cast<int>(nearest & kLaneBits);
      if (has_boxes) {
        const Box box = boxes[child];
        needy = __ballot_sync(kFullMask, dist2(box, query) < radius2());
      }
      if constexpr (kLevel > 0) {
        if (needy != 0) descend<kLevel - 1>(child, needy);
      } else {
        if (needy != 0) visit(child, needy);
      }
    }
  }
};

// Calls visit(leaf, needy), in all lanes, for each leaf but `skipped_leaf` that is nearer than
// radius2() to some lane's query; `needy` is the mask of those lanes. Nearer leaves come first, and
// a visit may shrink the radii. A lane without a query has a radius of 0. All lanes must call.
template <int kFewQueries = 8, class Radius2, class Visit>
__device__ void walk_together(const BoxTree& tree, Point query, int skipped_leaf, Radius2 radius2,
                              Visit visit) {
  const bool searches = radius2() > 0;
  const WarpWalk<kFewQueries, Radius2, Visit> walk{
      tree,         query,   warp_merge(searches ? box_around(query) : empty_box()),
      skipped_leaf, radius2, visit};
  walk.template descend<kMostLevels - 1>(0, __ballot_sync(kFullMask, searches));
}

}  // namespace kwb
