// The radius search. The size of its result is not known in advance, and a fixed limit for each
// query would drop hits. So it walks twice: count, scan the counts into offsets, then write. As in
// step 10, a warp walks for all of its queries, and those that need a leaf take turns with it.
#include "chapters/02_octree/extras/radius.hpp"

#include <algorithm>

#include "chapters/02_octree/extras/ball.cuh"
#include "chapters/02_octree/extras/nearest_walk.cuh"
#include "chapters/02_octree/extras/sort_lists.hpp"
#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/cuda/primitives.hpp"
#include "common/cuda/read_back.cuh"

namespace kwb::octree {
namespace {

constexpr unsigned kNoRow = ~0U;

struct RadiusSearch {
  Forest forest;
  Queries queries;
  Within within;
};

// The balls of the warp's queries, in shared memory. All lanes must call.
__device__ const Ball* share_balls(const Within& within, const LaneQuery& mine) {
  __shared__ Ball all_balls[kSearchWarps][kWarpSize];
  const bool has_own = within.radii != nullptr && mine.row >= 0;
  all_balls[warp_index()][lane_index()] =
      Ball::around(mine.point, has_own ? within.radii[mine.row] : within.radius);
  __syncwarp();  // any lane may read any ball
  return all_balls[warp_index()];
}

// One warp's walk. A radius never shrinks, so the order of the children does not matter.
template <bool kWrites>
struct RadiusWalk {
  const RadiusSearch& search;
  int sample;
  const Ball* balls;
  Ball my_ball;
  Box around_queries;
  float reach2;
  int* list;
  int found = 0;

  __device__ void scan_leaf(int leaf, unsigned needy) {
    const float4 point = search.forest.cloud(sample).at(leaf * kFanOut + lane_index());
    while (needy != 0) {
      const int owner = pop_lane(needy);
      const Ball ball = balls[owner];
      const bool is_hit = ball.holds(position(point));
      const unsigned hits = __ballot_sync(kFullMask, is_hit);
      if (kWrites) {
        const auto end =
            __shfl_sync(kFullMask, reinterpret_cast<std::uintptr_t>(list + found), owner);
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        if (is_hit) reinterpret_cast<int*>(end)[lower_lanes(hits)] = input_index(point);
      }
      if (lane_index() == owner) found += __popc(hits);
    }
  }

  template <int kLevel>
  __device__ void descend(int node, bool searches) {
    // Above the tree's top a node has one child, which holds everything.
    const bool has_boxes = kLevel <= search.forest.top;
    unsigned near = 1;
    if (has_boxes) {
      const Bounds child = search.forest.bounds(sample, kLevel, node * kFanOut + lane_index());
      near = __ballot_sync(kFullMask,
                           child.points > 0 && dist2(child.box(), around_queries) <= reach2);
    }
    while (near != 0) {
      const int child = node * kFanOut + pop_lane(near);
      bool needs = searches && (kWrites || found < search.within.max_neighbours);
      if (has_boxes) {
        const Bounds bounds = search.forest.bounds(sample, kLevel, child);
        needs = needs && my_ball.touches(bounds.box());
        // So a result that is far too large is counted, and refused, quickly.
        if (!kWrites && kLevel > 0 && needs && my_ball.swallows(bounds.box())) {
          found += bounds.points;
          needs = false;
        }
      }
      const unsigned needy = __ballot_sync(kFullMask, needs);
      if constexpr (kLevel > 0) {
        if (needy != 0) descend<kLevel - 1>(child, needs);
      } else {
        if (needy != 0) scan_leaf(child, needy);
      }
    }
  }
};

// Returns this lane's hits, or at least max_neighbours of them. All lanes must call.
template <bool kWrites>
__device__ int walk_balls(const RadiusSearch& search, int sample, const Ball* balls, bool searches,
                          int* list) {
  if (!__any_sync(kFullMask, searches)) return 0;
  const Ball ball = balls[lane_index()];
  const Box around = warp_merge(searches ? box_around(ball.centre) : empty_box());
  RadiusWalk<kWrites> walk{
      search, sample, balls, ball, around, warp_max(searches ? ball.outer2 : 0), list};
  walk.template descend<kMostLevels - 1>(0, searches);
  return walk.found;
}

__global__ void count_hits(const __grid_constant__ RadiusSearch search, int* counts,
                           unsigned* first_bad_row) {
  const LaneQuery mine = lane_query(search.queries);
  const Ball* balls = share_balls(search.within, mine);
  const bool exists = is_finite(mine.point);
  const bool searches = exists && balls[lane_index()].radius >= 0;
  if (exists && !searches) atomicMin(first_bad_row, static_cast<unsigned>(mine.row));
  const int found = walk_balls<false>(search, mine.sample, balls, searches, nullptr);
  if (mine.row >= 0) counts[mine.row] = min(found, search.within.max_neighbours);
}

// For the queries with fewer hits than max_neighbours.
__global__ void write_hits(const __grid_constant__ RadiusSearch search, const std::int64_t* offsets,
                           int* index) {
  const LaneQuery mine = lane_query(search.queries);
  const std::int64_t begin = mine.row >= 0 ? offsets[mine.row] : 0;
  const std::int64_t count = mine.row >= 0 ? offsets[mine.row + 1] - begin : 0;
  walk_balls<true>(search, mine.sample, share_balls(search.within, mine),
                   count > 0 && count < search.within.max_neighbours, index + begin);
}

// For the others: their nearest hits, k at a time.
__global__ void write_nearest_hits(const __grid_constant__ RadiusSearch search, int k,
                                   const std::int64_t* offsets, int* index) {
  const LaneQuery mine = lane_query(search.queries);
  const Ball* balls = share_balls(search.within, mine);
  const int wanted = search.within.max_neighbours;
  const std::int64_t begin = mine.row >= 0 ? offsets[mine.row] : 0;
  const bool is_full = mine.row >= 0 && offsets[mine.row + 1] - begin == wanted;
  const unsigned full = __ballot_sync(kFullMask, is_full);

  __shared__ Neighbour all_unlisted[kSearchWarps][kWarpSize];
  Neighbour* unlisted = all_unlisted[warp_index()];
  const auto is_new_hit = [&](int owner, Point point, Neighbour found) {
    return found >= unlisted[owner] && balls[owner].holds(point);
  };
  NearestWalk<1, decltype(is_new_hit)> walk(search.forest, search.queries, mine, k, is_new_hit);
  for (int done = 0; full != 0 && done < wanted; done += k) {
    __syncwarp();  // the last round is over in every lane
    unlisted[lane_index()] = done == 0 ? 0 : walk.last() + 1;
    walk.run(is_full, balls[lane_index()].outer2);
    for (unsigned waiting = full; waiting != 0;) {
      const int owner = pop_lane(waiting);
      int* list = index + __shfl_sync(kFullMask, begin, owner) + done;
      if (lane_index() < min(k, wanted - done))
        list[lane_index()] = index_of(walk.list_of(owner).places[0]);
    }
  }
}

void make_room(Hits& hits, std::size_t queries, std::size_t total) {
  try {
    hits.index.resize(total);
    hits.offsets.resize(queries + 1);
  } catch (const OutOfMemory&) {
    hits = {};
    throw OutOfMemory("The search finds " + with_commas(total) + " hits, which take " +
                      human_bytes(static_cast<double>(total) * sizeof(int)) +
                      " and do not fit in memory. Use a smaller radius or fewer queries.");
  }
}

}  // namespace

void find_within(const std::any& built, Batch input, Within within, Hits& hits, Scratch& scratch,
                 Stream stream) {
  const auto forest = std::any_cast<Forest>(built);
  const Queries queries = order_queries(forest, input, scratch, stream);
  const int rows = queries.input.samples * queries.input.count;
  const RadiusSearch search{forest, queries, within};
  const auto launch = [&](auto kernel, std::size_t bytes, auto... arguments) {
    if (rows == 0) return;
    kernel<<<queries.blocks(), kSearchWarps * kWarpSize, bytes, stream>>>(search, arguments...);
    KWB_CHECK_LAUNCH();
  };

  // One more count, of 0, makes the last offset the total.
  auto* counts = scratch.take<int>(rows + 1);
  auto* offsets = scratch.take<std::int64_t>(rows + 1);
  auto* first_bad_row = scratch.take<unsigned>(1);
  KWB_CHECK(cudaMemsetAsync(counts + rows, 0, sizeof(int), stream));
  KWB_CHECK(cudaMemsetAsync(first_bad_row, 0xff, sizeof(unsigned), stream));
  launch(count_hits, 0, counts, first_bad_row);
  exclusive_sum(counts, offsets, rows + 1, scratch, stream);
  const std::int64_t total = read_back(offsets + rows, stream);
  const unsigned bad_row = within.radii != nullptr ? read_back(first_bad_row, stream) : kNoRow;
  if (bad_row != kNoRow) {
    throw InputError("The radius of query " + with_commas(bad_row) + " is negative or NaN.");
  }

  make_room(hits, rows, total);
  KWB_CHECK(cudaMemcpyAsync(hits.offsets.data(), offsets, hits.offsets.bytes(),
                            cudaMemcpyDeviceToDevice, stream));
  if (total == 0) return;
  launch(write_hits, 0, offsets, hits.index.data());
  if (within.max_neighbours <= forest.count) {
    const int k = std::min(within.max_neighbours, kWarpSize);
    launch(write_nearest_hits, bytes_of_lists(queries, k), k, offsets, hits.index.data());
  }
  sort_lists(hits.index.data(), offsets, rows, stream);
}

}  // namespace kwb::octree
