// The k nearest points so far for one query, in order across the lanes of a warp.
#pragma once

#include <cstdint>

#include "chapters/02_octree/extras/forest.cuh"
#include "common/cuda/warp_sort.cuh"

namespace kwb::octree {

// A squared distance above an index, so that one comparison orders by both.
using Neighbour = std::uint64_t;

__device__ inline Neighbour neighbour(float distance2, unsigned index) {
  return Neighbour{__float_as_uint(distance2)} << 32 | index;
}
__device__ inline float dist2_of(Neighbour found) { return __uint_as_float(found >> 32); }
__device__ inline int index_of(Neighbour found) { return static_cast<int>(found); }

// After every point, even one whose distance overflows.
__device__ inline Neighbour nobody() { return neighbour(kInfinity, kNoIndex); }

template <int kItems>
struct NearestList {
  static constexpr int kMostInsertions = 8;  // which take as many instructions as a merge

  Neighbour places[kItems];  // place p is places[p / 32] of lane p % 32

  __device__ static NearestList empty() {
    NearestList list;
    for (Neighbour& place : list.places) place = nobody();
    return list;
  }

  // Each lane brings one.
  __device__ static NearestList of(Neighbour mine) {
    Neighbour sorted[1] = {mine};
    warp_sort<kWarpSize>(sorted);
    NearestList list = empty();
    list.places[0] = sorted[0];
    return list;
  }

  // In every lane.
  __device__ Neighbour at(int place) const {
    return __shfl_sync(kFullMask, place < kWarpSize ? places[0] : places[kItems - 1], place);
  }

  // Each lane brings a neighbour, and `lanes` are those worth adding.
  __device__ void add(Neighbour mine, unsigned lanes) {
    if (__popc(lanes) > kMostInsertions) return merge(mine);
    while (lanes != 0) insert(__shfl_sync(kFullMask, mine, pop_lane(lanes)));
  }

  // Those that are farther move up one place.
  __device__ void insert(Neighbour found) {
    Neighbour carried = 0;  // in lane 0, from the end of the item before
    for (Neighbour& place : places) {
      const Neighbour turned = __shfl_sync(kFullMask, place, lane_index() + kWarpSize - 1);
      const Neighbour before = lane_index() == 0 ? carried : turned;
      carried = turned;
      if (found < place) place = found < before ? before : found;
    }
  }

  // The lesser of a rising and a falling sequence are the nearest of both, and rise and then fall.
  __device__ void merge(Neighbour mine) {
    const Neighbour falling = __shfl_xor_sync(kFullMask, of(mine).places[0], kWarpSize - 1);
    if (falling < places[kItems - 1]) places[kItems - 1] = falling;
    sort_bitonic<kItems * kWarpSize>(places);
  }

  __device__ void write(Answers answers, std::size_t row, int k, float no_dist2) const {
    for (int item = 0; item < kItems; ++item) {
      const int place = item * kWarpSize + lane_index();
      if (place >= k) break;
      answers.index[row * k + place] = index_of(places[item]);
      answers.dist2[row * k + place] = places[item] == nobody() ? no_dist2 : dist2_of(places[item]);
    }
  }
};

}  // namespace kwb::octree
