// A few thousand queries make too few warps to fill the card, and each warp walks for 32 queries
// that lie far apart. The sort that comes first is a handful of launches. Here each of a few
// queries has a warp to itself, and then their order does not matter.
#include "chapters/02_octree/kernels/curve_tree.cuh"
#include "chapters/02_octree/kernels/nearest.cuh"
#include "common/cuda/check.cuh"
#include "common/harness/variant.hpp"
#include "common/spatial/warp_walk.cuh"

namespace kwb::octree {
namespace {

// Warps finish at very different times, and a block holds its place until its last one does.
constexpr int kWarps = 2;
constexpr int kBlockSize = kWarps * kWarpSize;

// The nearest of the few points around a query's place on the curve. Where there is nothing to
// find, the radius is 0.
__device__ Nearest first_guess(const CurveOrder& order, int query_place, Point query) {
  constexpr int kGuesses = 8;
  if (!is_finite(query) || order.points.count == 0) return {0, -1};
  const std::uint32_t key = order.query_keys[query_place] & ~order.query_bit;
  int begin = 0;
  for (int size = order.points.count; size > kGuesses / 2;) {
    const int half = size / 2;
    if (order.point_keys[begin + half] <= key) begin += half;
    size -= half;
  }
  begin = max(begin - 1, 0);
  Nearest best;
#pragma unroll
  for (int guess = 0; guess < kGuesses; ++guess) {
    const int place = min(begin + guess, order.points.count - 1);
    best = nearer_of(best, candidate(order.points.points[place], query));
  }
  return best;
}

// Each lane brings one point of the leaf; `needy` are the lanes whose queries it may help.
__device__ Nearest scan_leaf(float4 point, Point query, Nearest best, unsigned needy,
                             float4* staged) {
  // The queries line up in shared memory, needy ones first, so that a turn starts with one load and
  // not with a search for the next lane and four shuffles.
  const int turns = __popc(needy);
  const int ahead = lower_lanes(needy);
  const int my_turn = (needy >> lane_index() & 1) != 0 ? ahead : turns + lane_index() - ahead;
  __syncwarp();  // every lane is done with the last line
  staged[my_turn] = make_float4(query.x, query.y, query.z, best.dist2);
  __syncwarp();  // the line is complete

  float my_least = kInfinity;
  unsigned my_winners = 1;
  const auto reduce = [&](int turn, float distance2) {
    const unsigned least = warp_min(__float_as_uint(distance2));
    const unsigned winners = __ballot_sync(kFullMask, __float_as_uint(distance2) == least);
    my_least = turn == my_turn ? __uint_as_float(least) : my_least;
    my_winners = turn == my_turn ? winners : my_winners;
  };
  // Most turns find nothing nearer than the query has already, so two share one vote on that. After
  // an odd number, a query that is not needy gets a turn, which does no harm.
#pragma unroll 1
  for (int turn = 0; turn < turns; turn += 2) {
    const float4 first = staged[turn];
    const float4 second = staged[turn + 1];
    const float to_first = dist2(position(point), position(first));
    const float to_second = dist2(position(point), position(second));
    if (__any_sync(kFullMask, to_first < first.w || to_second < second.w)) {
      reduce(turn, to_first);
      reduce(turn + 1, to_second);
    }
  }
  // One shuffle fetches the indices for all the turns, each from its own winner.
  const int index = __shfl_sync(kFullMask, input_index(point), pop_lane(my_winners));
  return nearer_of(best, {my_least, index});
}

__global__ void search_tree(const __grid_constant__ CurveTree tree, Answers answers) {
  __shared__ float4 staged[kWarps][kWarpSize];
  const SortedCloud& queries = tree.order.queries;
  // A lane past the last query must stay for the votes. It is nowhere, and needs no box.
  const float4 sorted_query = queries.at(thread_index());
  const Point my_query = position(sorted_query);

  Nearest best = first_guess(tree.order, thread_index(), my_query);
  const auto radius2 = [&] { return best.dist2; };
  const auto visit = [&](int leaf, unsigned needy) {
    const float4 point = tree.order.points.at(leaf * kFanOut + lane_index());
    best = scan_leaf(point, my_query, best, needy, staged[warp_index()]);
  };
  walk_together<kFewQueries>(tree.boxes, my_query, /*skipped_leaf=*/-1, radius2, visit);
  if (thread_index() < queries.count) {
    write_answer(answers, input_index(sorted_query), best, my_query, tree.order.points);
  }
}

// All lanes have the same query, and the same nearest point so far.
__global__ void search_alone(const __grid_constant__ BoxTree tree, CloudView queries,
                             Answers answers) {
  const int row = static_cast<int>(blockIdx.x) * kWarps + warp_index();
  if (row >= queries.count) return;
  const Point query = queries.points[row];

  Nearest best{is_finite(query) ? kInfinity : 0, -1};
  const auto radius2 = [&] { return best.dist2; };
  const auto visit = [&](int leaf, unsigned /*needy*/) {
    const Nearest mine = candidate(tree.cloud.at(leaf * kFanOut + lane_index()), query);
    const float least = __uint_as_float(warp_min(__float_as_uint(mine.dist2)));
    unsigned winners = __ballot_sync(kFullMask, mine.dist2 == least);
    best = nearer_of(best, {least, __shfl_sync(kFullMask, mine.index, pop_lane(winners))});
  };
  walk_together<kFewQueries>(tree, query, /*skipped_leaf=*/-1, radius2, visit);
  if (lane_index() == 0) write_answer(answers, row, best, query, tree.cloud);
}

// Walking together pays sooner where the queries are as dense as the points.
bool are_few(std::size_t queries, std::size_t points) {
  const std::size_t most_for_each_multiprocessor = points >= 8 * queries ? 512 : 128;
  return queries <= most_for_each_multiprocessor * multiprocessor_count();
}

void launch(const std::any& built, Cloud input, Answers answers, Scratch& scratch, Stream stream) {
  if (input.count == 0) return;
  auto tree = std::any_cast<CurveTree>(built);
  const CloudView queries = view_of(input);
  if (are_few(input.count, tree.order.points.count)) {
    const int blocks = ceil_div(queries.count, kWarps);
    search_alone<<<blocks, kBlockSize, 0, stream>>>(tree.boxes, queries, answers);
    KWB_CHECK_LAUNCH();
    return;
  }
  tree.order = sort_queries(tree.order, queries, scratch, stream);
  search_tree<<<ceil_div(queries.count, kBlockSize), kBlockSize, 0, stream>>>(tree, answers);
  KWB_CHECK_LAUNCH();
}

void build_and_launch(Cloud cloud, Cloud input, Answers answers, Scratch& scratch, Stream stream) {
  if (are_few(input.count, cloud.count)) {
    return launch(build_curve_tree(cloud, scratch, stream), input, answers, scratch, stream);
  }
  const CloudView queries = view_of(input);
  const CurveOrder both = sort_along_curve(view_of(cloud), queries, scratch, stream);
  const CurveTree tree{both, build_box_tree(both.points, scratch, stream)};
  search_tree<<<ceil_div(queries.count, kBlockSize), kBlockSize, 0, stream>>>(tree, answers);
  KWB_CHECK_LAUNCH();
}

KWB_VARIANT(Operation,
            {.name = "warp_each",
             .idea = "Few queries are not sorted, and each has a warp to itself."},
            {.build = build_curve_tree, .query = launch, .build_and_query = build_and_launch});

}  // namespace
}  // namespace kwb::octree
