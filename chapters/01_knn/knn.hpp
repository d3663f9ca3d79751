// For each point, the mean squared distance to its 3 nearest other points.
//
// - A duplicate is a neighbour at distance 0.
// - With fewer than 3 other points the mean is over those there are; a lone point gets 0.
// - A point that is not finite is nobody's neighbour, and gets NaN.
// - Where the sum of the squares is too large for a float, the result is infinity.
#pragma once

#include <cstddef>
#include <string_view>

#include "common/base/point.hpp"
#include "common/cuda/scratch.hpp"
#include "common/harness/variant.hpp"

namespace kwb::knn {

inline constexpr int kNeighbours = 3;
inline constexpr std::size_t kMostPoints = std::size_t{1} << 30;  // so that indices are ints

// `points` and `means` are `count` items in device memory. The work is queued on `stream`.
void mean_dist2(const Point* points, std::size_t count, float* means, Scratch& scratch,
                Stream stream, std::string_view variant = "best");

// What a variant provides. It is called with at least one point.
struct Operation {
  void (*mean_dist2)(const Point* points, int count, float* means, Scratch& scratch, Stream stream);
};

// mean_dist2() for a variant that has been looked up.
void run(const Operation& operation, const Point* points, std::size_t count, float* means,
         Scratch& scratch, Stream stream);

// Throws OutOfMemory above kMostPoints.
void require_count(std::size_t count);

}  // namespace kwb::knn
