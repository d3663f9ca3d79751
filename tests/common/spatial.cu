// A poor order gives right answers slowly, so the chapters' tests would not notice it. These do.
#include <algorithm>
#include <numeric>
#include <ostream>

#include "common/cuda/check.cuh"
#include "common/spatial/clouds.hpp"
#include "common/spatial/curve_sort.cuh"
#include "common/spatial/curves.cuh"
#include "common/spatial/kd_tree.hpp"
#include "tests/fixture/fixture.hpp"

namespace kwb {
namespace {

constexpr unsigned kSide = 8;

__global__ void trace_hilbert_curve(Point* cells) {
  cells[hilbert_key<3>(threadIdx)] = {static_cast<float>(threadIdx.x),
                                      static_cast<float>(threadIdx.y),
                                      static_cast<float>(threadIdx.z)};
}

TEST_CASE("the Hilbert curve visits every cell, one face at a time") {
  const DeviceBuffer<Point> device(std::size_t{kSide} * kSide * kSide);
  device.fill(kPoison);
  trace_hilbert_curve<<<1, dim3(kSide, kSide, kSide)>>>(device.data());
  KWB_CHECK_LAUNCH();
  const std::vector<Point> cells = device.to_host();
  const auto jumps = [](Point a, Point b) { return exact_dist2(a, b) != 1; };
  CHECK(std::adjacent_find(cells.begin(), cells.end(), jumps) == cells.end());
}

// The indices of the points, along the curve.
std::vector<int> curve_order(const std::vector<Point>& points) {
  struct Sorted {
    Point point;
    int index;
  };
  const DeviceBuffer<Point> device(points);
  Scratch scratch;
  const CurveOrder order =
      sort_along_curve({device.data(), static_cast<int>(points.size())}, {}, scratch, nullptr);
  std::vector<int> indices;
  for (const Sorted& sorted :
       download(reinterpret_cast<const Sorted*>(order.points.points), points.size())) {
    indices.push_back(sorted.index);
  }
  return indices;
}

// The share of steps along the curve that are short, for points as dense as `count` in a unit cube.
double share_of_short_steps(const std::vector<Point>& points) {
  const std::vector<int> order = curve_order(points);
  const double limit = 3 / std::cbrt(static_cast<double>(points.size()));
  double short_steps = 0;
  for (std::size_t place = 1; place < order.size(); ++place) {
    short_steps +=
        exact_dist2(points[order[place - 1]], points[order[place]]) < limit * limit ? 1 : 0;
  }
  return short_steps / static_cast<double>(order.size());
}

TEST_CASE("outliers do not spoil the order of the other points" * doctest::skip(test::observed())) {
  // The first size is sorted by counting, the second by radix.
  for (const std::size_t count : {20'000, 530'000}) {
    std::vector<Point> points = uniform_cloud(count, 1);
    points[0] = {1e9F, 1e9F, 1e9F};
    CHECK(share_of_short_steps(points) > 0.97);
    if (count > 20'000) continue;
    for (std::size_t index = 0; index < count; index += 10) points[index] = {-1e30F, 0, 0};
    CHECK(share_of_short_steps(points) > 0.97);
  }
}

TEST_CASE("the curve's order is a permutation, with the points that are not finite last") {
  const std::vector<Point> points = awkward_cloud(700, 2);
  std::vector<int> order = curve_order(points);
  CHECK(!all_finite(points[order.back()]));
  CHECK(std::is_partitioned(order.begin(), order.end(),
                            [&](int index) { return all_finite(points[index]); }));
  std::vector<int> all(points.size());
  std::iota(all.begin(), all.end(), 0);
  std::sort(order.begin(), order.end());
  CHECK(order == all);
}

}  // namespace
}  // namespace kwb
