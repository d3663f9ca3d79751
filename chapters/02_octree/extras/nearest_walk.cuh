// The search of step 10 for the k nearest points. A list in each lane's registers would not fit
// them, and lanes would wait for each other's insertions. So the lists rest in shared memory, and
// in a query's turn the whole warp works on its list.
#pragma once

#include "chapters/02_octree/extras/nearest_list.cuh"
#include "common/spatial/fitted_curve.cuh"
#include "common/spatial/warp_walk.cuh"

namespace kwb::octree {

// The dynamic shared memory that a block needs.
inline std::size_t bytes_of_lists(const Queries& queries, int k) {
  return sizeof(Neighbour) * k * queries.each_warp * kSearchWarps;
}

// All lanes must call each function. A point is left out of the list of lane `owner` unless
// accepts(owner, point, neighbour).
template <int kItems, class Accepts>
class NearestWalk {
 public:
  __device__ NearestWalk(const Forest& forest, const Queries& queries, const LaneQuery& mine, int k,
                         Accepts accepts)
      : forest_(forest), mine_(mine), k_(k), accepts_(accepts) {
    extern __shared__ Neighbour all_lists[];
    __shared__ float4 all_queries[kSearchWarps][kWarpSize];
    lists_ = all_lists + warp_index() * queries.each_warp * k + lane_index();
    queries_ = all_queries[warp_index()];
  }

  // Fills the lists of the lanes that search. No point beyond a lane's `reach2` may be accepted: a
  // list that cannot be filled would otherwise have the whole cloud visited.
  __device__ void run(bool searches, float reach2 = kInfinity) {
    const unsigned searching = __ballot_sync(kFullMask, searches);
    if (searching == 0) return;
    const Point query = mine_.point;
    __syncwarp();  // no lane still reads the queries of an earlier run
    queries_[lane_index()] = with_index(query, searches ? first_guess() : 0);
    __syncwarp();  // any lane may read any query
    last_ = searches ? neighbour(reach2, kNoIndex) : 0;
    for (unsigned waiting = searching; waiting != 0;) guess(pop_lane(waiting));
    around_queries_ = warp_merge(searches ? box_around(query) : empty_box());
    descend<kMostLevels - 1>(0, searching);
  }

  __device__ NearestList<kItems> list_of(int owner) const {
    NearestList<kItems> list;
    for (int item = 0; item < kItems; ++item) {
      list.places[item] = has_place(item) ? lists_[owner * k_ + item * kWarpSize] : nobody();
    }
    return list;
  }

  // The end of this lane's list, once it is full.
  __device__ Neighbour last() const { return last_; }

 private:
  __device__ bool has_place(int item) const { return item * kWarpSize + lane_index() < k_; }
  __device__ int guesses() const { return ceil_div(2 * k_, kWarpSize) * kWarpSize; }

  // As in step 9: the first of the points around the query's place on the curve.
  __device__ int first_guess() const {
    if (forest_.count == 0) return 0;
    const CurveOrder& order = forest_.order;
    const std::uint32_t* keys = order.point_keys + mine_.sample * forest_.count;
    const std::uint32_t key = static_cast<unsigned>(mine_.sample)
                                  << (kSampleBits + order.fine_bits) |
                              short_key(mine_.point, *order.curve, order.fine_bits);
    int place = 0;
    for (int size = forest_.count; size > 1; size -= size / 2) {
      if (keys[place + size / 2] < key) place += size / 2;
    }
    return max(min(place - guesses() / 2, forest_.count - guesses()), 0);
  }

  __device__ Neighbour as_neighbour(int owner, float4 query, float4 point) const {
    const Neighbour found = neighbour(dist2(position(point), position(query)), input_index(point));
    return point.x < kInfinity && accepts_(owner, position(point), found) ? found : nobody();
  }

  __device__ void keep(int owner, const NearestList<kItems>& list) {
    for (int item = 0; item < kItems; ++item) {
      if (has_place(item)) lists_[owner * k_ + item * kWarpSize] = list.places[item];
    }
    const Neighbour last = list.at(k_ - 1);
    if (lane_index() == owner && last < last_) last_ = last;
  }

  __device__ void guess(int owner) {
    const float4 query = queries_[owner];
    const auto guessed = [&](int nth) {
      const int place = input_index(query) + nth + lane_index();
      return as_neighbour(owner, query, forest_.cloud(mine_.sample).at(place));
    };
    NearestList<kItems> list = NearestList<kItems>::of(guessed(0));
    for (int nth = kWarpSize; nth < guesses(); nth += kWarpSize) list.merge(guessed(nth));
    keep(owner, list);
  }

  __device__ void scan_leaf(int leaf, unsigned needy) {
    const int place = leaf * kFanOut + lane_index();
    const float4 point = forest_.cloud(mine_.sample).at(place);
    while (needy != 0) {
      const int owner = pop_lane(needy);
      const float4 query = queries_[owner];
      const bool was_guessed =
          static_cast<unsigned>(place - input_index(query)) < static_cast<unsigned>(guesses());
      // Most turns end here. One that only ties with the list's end goes on, and adds nothing.
      const float reach2 = __shfl_sync(kFullMask, dist2_of(last_), owner);
      const unsigned near = __ballot_sync(
          kFullMask, !was_guessed && dist2(position(point), position(query)) <= reach2);
      if (near == 0) continue;
      NearestList<kItems> list = list_of(owner);
      list.add(was_guessed ? nobody() : as_neighbour(owner, query, point), near);
      keep(owner, list);
    }
  }

  // As in walk_together(). No point of a box comes before the box's distance with its first index,
  // so a box that only ties is ruled out too, and equal points are not all visited.
  template <int kLevel>
  __device__ void descend(int node, unsigned needy) {
    // Above the tree's top a node has one child, which holds everything.
    const bool has_boxes = kLevel <= forest_.top;
    const bool is_needy = (needy >> lane_index() & 1) != 0;
    unsigned waiting = lane_index() == 0 ? 0 : kNoChild;
    if (has_boxes)
      waiting =
          test_child(forest_.bounds(mine_.sample, kLevel, node * kFanOut + lane_index()), needy);

    for (unsigned nearest = warp_min(waiting);
         (nearest & ~kLaneBits) <= warp_max(is_needy ? __float_as_uint(dist2_of(last_)) : 0);
         nearest = warp_min(waiting)) {
      if (waiting == nearest) waiting = kNoChild;
      const int child = node * kFanOut + static_cast<int>(nearest & kLaneBits);
      if (has_boxes) {
        const Bounds bounds = forest_.bounds(mine_.sample, kLevel, child);
        needy = __ballot_sync(
            kFullMask, neighbour(dist2(bounds.box(), mine_.point), bounds.first_index) < last_);
      }
      if constexpr (kLevel > 0) {
        if (needy != 0) descend<kLevel - 1>(child, needy);
      } else {
        if (needy != 0) scan_leaf(child, needy);
      }
    }
  }

  __device__ unsigned test_child(const Bounds child, unsigned needy) const {
    if (__popc(needy) > kFewQueries)
      return child.points > 0 ? waiting_child(dist2(child.box(), around_queries_)) : kNoChild;
    unsigned waiting = kNoChild;
    while (needy != 0) {
      const int owner = pop_lane(needy);
      const float gap2 = dist2(child.box(), position(queries_[owner]));
      if (neighbour(gap2, child.first_index) < __shfl_sync(kFullMask, last_, owner)) {
        waiting = min(waiting, waiting_child(gap2));
      }
    }
    return waiting;
  }

  const Forest& forest_;
  const LaneQuery& mine_;
  int k_;
  Accepts accepts_;
  Neighbour* lists_;  // from this lane's place in the first; no other lane touches its places
  float4* queries_;   // each with the place of its first guess
  Box around_queries_{};
  Neighbour last_ = 0;
};

}  // namespace kwb::octree
