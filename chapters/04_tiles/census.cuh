// The totals that the host needs before it can size the rest of the work. They are gathered in the
// first pass over the Gaussians, so that the host waits for the device only once.
#pragma once

#include "chapters/04_tiles/patches.cuh"

namespace kwb::tiles {

// Gaussians a thread while culling: their loads overlap, and they share the block's atomics.
constexpr int kBatch = 4;

// A warp's Gaussians are consecutive, so that lower warps hold lower ids.
__device__ inline int batch_id(int item) {
  return (thread_index() - lane_index()) * kBatch + item * kWarpSize + lane_index();
}

struct Census {
  unsigned long long pairs;
  unsigned long long patch_pairs;
  unsigned visible;  // Gaussians that make a pair
};

// Counts one Gaussian in a thread's own census, and says whether it is visible.
__device__ inline bool count_in(Census& census, const Grid& grid, Rect rect) {
  const int pairs = count_pairs(grid, rect);
  if (pairs == 0) return false;
  census.pairs += pairs;
  census.patch_pairs += area(patches_under(rect));
  ++census.visible;
  return true;
}

// A run of slots, one for each visible Gaussian of a warp. The blocks' runs are in no fixed order.
struct WarpSlots {
  int first;
  int count;
};

// Adds the censuses of a block's threads to `total`, with one atomic for each field. All threads
// must call, once.
__device__ inline WarpSlots add_block_census(const Census& mine, Census* total) {
  __shared__ Census warps[kWarps];
  __shared__ unsigned first_slots[kWarps];
  const Census warp{warp_inclusive_sum(mine.pairs), warp_inclusive_sum(mine.patch_pairs),
                    warp_inclusive_sum(mine.visible)};
  if (lane_index() == kWarpSize - 1) warps[warp_index()] = warp;
  __syncthreads();  // every warp's census is there

  if (threadIdx.x == 0) {
    Census block{};
    for (const Census& other : warps) {
      block.pairs += other.pairs;
      block.patch_pairs += other.patch_pairs;
      block.visible += other.visible;
    }
    atomicAdd(&total->pairs, block.pairs);
    atomicAdd(&total->patch_pairs, block.patch_pairs);
    unsigned slot = atomicAdd(&total->visible, block.visible);
    for (int other = 0; other < kWarps; ++other) {
      first_slots[other] = slot;
      slot += warps[other].visible;
    }
  }
  __syncthreads();  // thread 0 has shared out the slots
  return {static_cast<int>(first_slots[warp_index()]),
          static_cast<int>(warps[warp_index()].visible)};
}

}  // namespace kwb::tiles
