// A warp walks a BoxTree for all of its queries at once, so that its lanes never part ways.
#pragma once

#include "common/spatial/box_tree.cuh"

namespace kwb {

// Up to this many queries, testing each costs less than the children that it rules out.
constexpr int kFewQueries = 8;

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

// Calls visit(leaf, needy), in all lanes, for each leaf but `skipped_leaf` that is nearer than
// radius2() to some lane's query; `needy` is the mask of those lanes. Nearer leaves come first, and
// a visit may shrink the radii. A lane without a query has a radius of 0. All lanes must call.
template <class Radius2, class Visit>
__device__ void walk_together(const BoxTree& tree, Point query, int skipped_leaf, Radius2 radius2,
                              Visit visit) {
  const Box around_queries = warp_merge(radius2() > 0 ? box_around(query) : empty_box());

  // Each lane tests one child of a node. For many queries one test against their common box is
  // cheapest; for a few, which may lie far apart, a test against each rules out more children.
  const auto open = [&](int level, int node, unsigned needy) {
    const int child = node * kFanOut + lane_index();
    const Box box = tree.levels[level][child];
    unsigned waiting = kNoChild;
    if (__popc(needy) > kFewQueries) {
      waiting = waiting_child(dist2(box, around_queries));
    } else {
      while (needy != 0) {
        const int lane = pop_lane(needy);
        const float gap2 = dist2(box, point_of_lane(query, lane));
        if (gap2 < __shfl_sync(kFullMask, radius2(), lane))
          waiting = min(waiting, waiting_child(gap2));
      }
    }
    return level == 0 && child == skipped_leaf ? kNoChild : waiting;
  };

  unsigned waiting_above[kMostLevels];
  int level = tree.top;
  int node = 0;
  unsigned waiting = open(level, node, __ballot_sync(kFullMask, radius2() > 0));
  unsigned reach = warp_max(__float_as_uint(radius2()));
  while (true) {
    const unsigned nearest = warp_min(waiting);
    if ((nearest & ~kLaneBits) >= reach) {  // this node is done
      if (level == tree.top) return;
      waiting = waiting_above[++level];
      node /= kFanOut;
    } else {
      if (waiting == nearest) waiting = kNoChild;
      const int child = node * kFanOut + static_cast<int>(nearest & kLaneBits);
      const Box box = tree.levels[level][child];
      const unsigned needy = __ballot_sync(kFullMask, dist2(box, query) < radius2());
      if (needy != 0 && level == 0) {
        visit(child, needy);
        reach = warp_max(__float_as_uint(radius2()));
      } else if (needy != 0) {
        waiting_above[level--] = waiting;
        node = child;
        waiting = open(level, node, needy);
      }
    }
  }
}

}  // namespace kwb
