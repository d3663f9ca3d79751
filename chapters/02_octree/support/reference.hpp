// The plainest right answers: try every point, in double precision.
#pragma once

#include <span>
#include <vector>

#include "common/base/point.hpp"

namespace kwb::octree {

// The squared distance to the nearest finite point; NaN if there is none, or the query is not
// finite.
double reference_dist2(std::span<const Point> points, Point query);

// The squared distances to the k nearest finite points, ascending; fewer if there are no more.
std::vector<double> reference_k_dist2(std::span<const Point> points, Point query, std::size_t k);

// The largest squared distance that a radius reaches; see kRadiusMargin.
double reach2(float radius);

// The finite points within `radius` of the query, ascending.
std::vector<int> reference_within(std::span<const Point> points, Point query, float radius);

}  // namespace kwb::octree
