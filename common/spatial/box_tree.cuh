// A tree of boxes over sorted points. It needs no pointers: leaf i holds points [32 i, 32 i + 32),
// and box i of any higher level bounds boxes [32 i, 32 i + 32) of the level below.
#pragma once

#include "common/spatial/sorted_cloud.cuh"

namespace kwb {

constexpr int kFanOut = kWarpSize;  // a lane for each point of a leaf, and each child of a node
constexpr int kMostLevels = 6;      // 32^7 points are more than an int can count

struct BoxTree {
  SortedCloud cloud;
  int top = 0;  // the level with at most 32 boxes; leaves are level 0
  // Each level is padded to a multiple of 32 with empty boxes.
  const Box* levels[kMostLevels] = {};
};

// Without points, the tree is one level of empty boxes.
BoxTree build_box_tree(SortedCloud cloud, Scratch& scratch, Stream stream);

}  // namespace kwb
