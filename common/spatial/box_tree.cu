#include "common/spatial/box_tree.cuh"

#include <algorithm>

#include "common/cuda/check.cuh"

namespace kwb {
namespace {

// A block bounds 32 x 32 items, so that one launch makes two levels. Few warps with several groups
// each keep more loads in flight than a warp for each group would.
constexpr int kWarps = 8;
constexpr int kGroupsPerWarp = kFanOut / kWarps;

struct Points {
  SortedCloud cloud;
  __device__ Box box(int index) const { return box_around(position(cloud.at(index))); }
};

struct Boxes {
  const Box* boxes;
  int count;
  __device__ Box box(int index) const { return index < count ? boxes[index] : empty_box(); }
};

template <class Items>
__global__ void bound_two_levels(Items items, Box* parents, Box* grandparents) {
  __shared__ Box groups[kFanOut];
  const int block = static_cast<int>(blockIdx.x);
  const int first_group = warp_index() * kGroupsPerWarp;
  Box mine[kGroupsPerWarp];
  for (int group = 0; group < kGroupsPerWarp; ++group) {
    mine[group] = items.box((block * kFanOut + first_group + group) * kFanOut + lane_index());
  }
  for (int group = 0; group < kGroupsPerWarp; ++group) {
    const Box box = warp_merge(mine[group]);
    if (lane_index() == 0) groups[first_group + group] = box;
  }
  __syncthreads();  // all 32 groups are bounded
  if (warp_index() != 0) return;

  const Box parent = groups[lane_index()];
  parents[block * kFanOut + lane_index()] = parent;
  const Box grandparent = warp_merge(parent);
  // The last block pads the level.
  const int place = block + lane_index();
  if (lane_index() == 0) {
    grandparents[place] = grandparent;
  } else if (blockIdx.x == gridDim.x - 1 && place / kFanOut == block / kFanOut) {
    grandparents[place] = empty_box();
  }
}

// Adds levels `level` and `level + 1` above `count` items, and returns the size of the second.
template <class Items>
int add_two_levels(BoxTree& tree, int level, Items items, int count, Scratch& scratch,
                   Stream stream) {
  const int blocks = std::max(ceil_div(count, kFanOut * kFanOut), 1);
  auto* parents = scratch.take<Box>(std::size_t{kFanOut} * blocks);
  auto* grandparents = scratch.take<Box>(std::size_t{kFanOut} * ceil_div(blocks, kFanOut));
  bound_two_levels<<<blocks, kWarps * kWarpSize, 0, stream>>>(items, parents, grandparents);
  KWB_CHECK_LAUNCH();
  tree.levels[level] = parents;
  tree.levels[level + 1] = grandparents;
  tree.top = blocks == 1 ? level : level + 1;
  return blocks;
}

}  // namespace

BoxTree build_box_tree(SortedCloud cloud, Scratch& scratch, Stream stream) {
  BoxTree tree{cloud};
  int count = add_two_levels(tree, 0, Points{cloud}, cloud.count, scratch, stream);
  for (int level = 2; count > kFanOut; level += 2) {
    count =
        add_two_levels(tree, level, Boxes{tree.levels[level - 1], count}, count, scratch, stream);
  }
  return tree;
}

}  // namespace kwb
