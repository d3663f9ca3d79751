// The searches beside the ladder, as host code sees them.
#pragma once

#include <any>

#include "chapters/02_octree/octree.hpp"

namespace kwb::octree {

// A Forest, in the scratch. The other functions take it as `built`, and the queries as `input`.
std::any build_forest(Batch clouds, Scratch& scratch, Stream stream);

// The tree of a forest of one cloud, as the steps from 7 on take it.
std::any as_curve_tree(const std::any& built);

// k_nearest() of octree.hpp, with `no_dist2` where there is no point.
void find_k_nearest(const std::any& built, Batch input, int k, float no_dist2, Answers answers,
                    Scratch& scratch, Stream stream);

// The same with no forest, for a search that is small.
bool is_small_search(Batch clouds, Batch queries, int k);
void find_k_nearest_in_small(Batch clouds, Batch queries, int k, float no_dist2, Answers answers,
                             Stream stream);

}  // namespace kwb::octree
