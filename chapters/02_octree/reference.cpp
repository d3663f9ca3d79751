#include "chapters/02_octree/support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "chapters/02_octree/octree.hpp"
#include "common/spatial/kd_tree.hpp"

namespace kwb::octree {

double reference_dist2(std::span<const Point> points, Point query) {
  double least = std::numeric_limits<double>::quiet_NaN();
  if (!all_finite(query)) return least;
  for (const Point point : points) {
    if (all_finite(point)) least = std::fmin(least, exact_dist2(point, query));
  }
  return least;
}

std::vector<double> reference_k_dist2(std::span<const Point> points, Point query, std::size_t k) {
  std::vector<double> all;
  for (const Point point : points) {
    if (all_finite(point) && all_finite(query)) all.push_back(exact_dist2(point, query));
  }
  std::vector<double> least(std::min(k, all.size()));
  std::ranges::partial_sort_copy(all, least);
  return least;
}

double reach2(float radius) {
  const double reach = radius * (1 + kRadiusMargin) + kRadiusFloor;
  return reach * reach;
}

std::vector<int> reference_within(std::span<const Point> points, Point query, float radius) {
  std::vector<int> hits;
  if (!all_finite(query)) return hits;
  for (std::size_t index = 0; index < points.size(); ++index) {
    if (all_finite(points[index]) && exact_dist2(points[index], query) <= reach2(radius)) {
      hits.push_back(static_cast<int>(index));
    }
  }
  return hits;
}

}  // namespace kwb::octree
