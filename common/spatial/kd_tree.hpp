// A k-d tree on the CPU, in double precision: the reference for inputs too large for brute force.
#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "common/base/point.hpp"

namespace kwb {

inline bool all_finite(Point point) {
  return std::isfinite(point.x) && std::isfinite(point.y) && std::isfinite(point.z);
}

inline double exact_dist2(Point a, Point b) {
  const double x = double{a.x} - b.x;
  const double y = double{a.y} - b.y;
  const double z = double{a.z} - b.z;
  return x * x + y * y + z * z;
}

class KdTree {
 public:
  struct Neighbour {
    double dist2;
    int index;
  };

  // Points that are not finite are left out.
  explicit KdTree(std::span<const Point> points);

  // The `count` points nearest to a finite query, nearest first; fewer if there are no more.
  [[nodiscard]] std::vector<Neighbour> nearest(Point query, std::size_t count) const;

  // All points at a squared distance of at most `radius2`, in no order.
  [[nodiscard]] std::vector<Neighbour> within(Point query, double radius2) const;

 private:
  struct Entry {
    Point point;
    int index;
  };
  struct Bounds {
    Point low, high;
  };

  void build(std::size_t node, std::span<Entry> entries);

  template <class Wanted, class Take>
  void search(std::size_t node, std::span<const Entry> entries, Point query, Wanted wanted,
              Take take) const;

  // Node n has children 2n and 2n + 1, which share its entries half and half.
  std::vector<Entry> entries_;
  std::vector<Bounds> bounds_;
};

}  // namespace kwb
