#include "chapters/02_octree/extras/nearest_walk.cuh"
#include "common/cuda/check.cuh"

namespace kwb::octree {
namespace {

template <int kItems>
__global__ void list_nearest(const __grid_constant__ Forest forest, Queries queries, int k,
                             float no_dist2, Answers answers) {
  const LaneQuery mine = lane_query(queries);
  const auto any_point = [](int /*owner*/, Point, Neighbour) { return true; };
  NearestWalk<kItems, decltype(any_point)> walk(forest, queries, mine, k, any_point);
  walk.run(is_finite(mine.point));

  const unsigned searched = __ballot_sync(kFullMask, is_finite(mine.point));
  for (unsigned waiting = __ballot_sync(kFullMask, mine.row >= 0); waiting != 0;) {
    const int owner = pop_lane(waiting);
    const auto list =
        (searched >> owner & 1) != 0 ? walk.list_of(owner) : NearestList<kItems>::empty();
    list.write(answers, __shfl_sync(kFullMask, mine.row, owner), k, no_dist2);
  }
}

}  // namespace

void find_k_nearest(const std::any& built, Batch input, int k, float no_dist2, Answers answers,
                    Scratch& scratch, Stream stream) {
  if (input.samples * input.count == 0) return;
  const auto forest = std::any_cast<Forest>(built);
  const Queries queries = order_queries(forest, input, scratch, stream);
  const auto kernel = k <= kWarpSize ? list_nearest<1> : list_nearest<kMostNeighbours / kWarpSize>;
  kernel<<<queries.blocks(), kSearchWarps * kWarpSize, bytes_of_lists(queries, k), stream>>>(
      forest, queries, k, no_dist2, answers);
  KWB_CHECK_LAUNCH();
}

}  // namespace kwb::octree
