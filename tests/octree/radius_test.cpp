// The radius search.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "chapters/02_octree/octree.hpp"
#include "chapters/02_octree/support/scans.hpp"
#include "common/base/error.hpp"
#include "common/base/random.hpp"
#include "common/spatial/clouds.hpp"
#include "tests/octree/support.hpp"

namespace kwb::octree {
namespace {

void check_hits(CloudPair clouds, std::vector<float> radii,
                const std::vector<std::int64_t>& offsets, const std::vector<int>& index) {
  const auto problem = make_radius_problem(std::move(clouds), std::move(radii));
  test::check_variants(*problem, [&](const Call& call) {
    CHECK(result<std::int64_t>(*problem, call, "offsets") == offsets);
    CHECK(result<int>(*problem, call, "index") == index);
  });
}

std::vector<int> first_indices(int count) {
  std::vector<int> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

TEST_CASE("a radius search finds all of 97 equal points") {
  check_hits({pile_and_stray(), {{1, 2, 3}}}, {0.5F}, {0, 97}, first_indices(97));
  check_hits({pile_and_stray(), {{1, 2, 3}}}, {0.0F}, {0, 97}, first_indices(97));
}

TEST_CASE("each query has its own radius") {
  check_hits({in_a_row(3), on_x_axis({0, 0})}, {0.5F, 1.5F}, {0, 1, 3}, {0, 0, 1});
}

TEST_CASE("the ends are included, and nothing beyond the margin") {
  // A float near 5 has steps of 2^-21, so the margin is five of them.
  check_hits({{{3, 4, 0}}, on_x_axis({0, 0, 0})}, {5, 5 - 0x4p-21F, 5 - 0x5p-21F}, {0, 1, 2, 2},
             {0, 0});
  check_hits({on_x_axis({0x1.1p-74F, 0x1p-74F, 0}), on_x_axis({0})}, {0}, {0, 2}, {1, 2});
  // In floats these squares overflow to infinity.
  check_hits({on_x_axis({1e35F, 1e25F}), on_x_axis({0})}, {1e30F}, {0, 1}, {1});
}

TEST_CASE("the root of a reported squared distance reaches its point, at any scale") {
  constexpr int kCount = 200;
  for (const float scale : {1.0F, 1e-21F, 1e-30F, 1e30F}) {
    const auto scaled = [&](int seed) {
      std::vector<Point> cloud = uniform_cloud(kCount, seed);
      for (Point& point : cloud) point = {point.x * scale, point.y * scale, point.z * scale};
      return cloud;
    };
    std::vector<Point> places = scaled(2);
    places.back().x = kNan;  // its radius is NaN too, and is not looked at
    const DeviceBuffer<Point> points(scaled(1));
    const DeviceBuffer<Point> queries(places);
    const DeviceBuffer<int> index(kCount);
    const DeviceBuffer<float> dist2(kCount);
    Scratch scratch;
    nearest({points.data(), kCount}, {queries.data(), kCount}, {index.data(), dist2.data()},
            scratch);
    std::vector<float> roots = dist2.to_host();
    for (float& root : roots) root = std::sqrt(root);

    const DeviceBuffer<float> radii(roots);
    Hits hits;
    radius_search_each({points.data(), kCount}, {queries.data(), kCount}, radii.data(), hits,
                       scratch);
    const auto nearest_points = index.to_host();
    const auto offsets = hits.offsets.to_host();
    const auto found = hits.index.to_host();
    for (int query = 0; query < kCount - 1; ++query) {
      CHECK(std::binary_search(found.begin() + offsets[query], found.begin() + offsets[query + 1],
                               nearest_points[query]));
    }
  }
}

TEST_CASE("no points, no queries, and what is not finite give no hits") {
  check_hits({{}, in_a_row(2)}, {kInf}, {0, 0, 0}, {});
  check_hits({in_a_row(2), {}}, {1}, {0}, {});
  check_hits({on_x_axis({kInf, 1, kNan}), on_x_axis({kNan, 0, kInf})}, {kInf}, {0, 0, 1, 1}, {1});
}

TEST_CASE("a result is never cut short, and is ascending at any length") {
  for (const int count :
       {32, 33, 65, 129, 257, 512, 513, 1024, test::without_gpu() ? 2500 : 300'001}) {
    check_hits({uniform_cloud(count, 1), in_a_row(1)}, {2}, {0, count}, first_indices(count));
  }
}

TEST_CASE("a radius search matches the reference on awkward input") {
  for (const std::size_t size : {0, 1, 2, 3, 31, 32, 33, test::observed() ? 200 : 1025}) {
    Random random(size);
    CloudPair clouds = awkward_pair(size, size);
    std::vector<float> radii(clouds.queries.size());
    for (float& radius : radii) radius = std::ldexp(1.0F, static_cast<int>(random.below(14)) - 11);
    test::check_variants(*make_radius_problem(std::move(clouds), radii));
  }
}

TEST_CASE("a radius search matches the fast reference on a scene" *
          doctest::skip(test::observed())) {
  // Enough queries to be sorted, and for a warp to take several.
  test::check_variants(*make_radius_problem(scan_pair(40'000), {0.1F}));
}

TEST_CASE("a negative or NaN radius is refused, and the last result stays") {
  const DeviceBuffer<Point> row(in_a_row(3));
  const Cloud cloud{row.data(), row.size()};
  Scratch scratch;
  Hits hits;
  radius_search(cloud, cloud, 0, hits, scratch);
  for (const float bad : {-1.0F, -1e-45F, kNan, -kInf}) {
    CHECK_THROWS_AS(radius_search(cloud, cloud, bad, hits, scratch), InputError);
    const DeviceBuffer<float> radii(std::vector{1.0F, bad, bad});
    CHECK_THROWS_WITH_AS(radius_search_each(cloud, cloud, radii.data(), hits, scratch),
                         "The radius of query 1 is negative or NaN.", InputError);
    CHECK_THROWS_AS(make_radius_problem({in_a_row(3), in_a_row(2)}, {1, bad}), InputError);
  }
  CHECK(hits.index.to_host() == first_indices(3));
  CHECK_THROWS_WITH_AS(make_radius_problem({in_a_row(3), in_a_row(3)}, {1, 1}),
                       "There are 2 radii for 3 queries.", InputError);
}

TEST_CASE("a result too large for memory is refused with its size" *
          doctest::skip(test::observed())) {
  const DeviceBuffer<Point> points(uniform_cloud(400'000, 1));
  const Cloud cloud{points.data(), points.size()};
  Scratch scratch;
  Hits hits;
  CHECK_THROWS_WITH_AS(radius_search(cloud, cloud, 2, hits, scratch),
                       doctest::Contains("160,000,000,000 hits"), OutOfMemory);
  CHECK(hits.offsets.size() == 0);

  radius_search({points.data(), 2}, {points.data(), 1}, 2, hits, scratch);
  CHECK(hits.index.to_host() == first_indices(2));
}

}  // namespace
}  // namespace kwb::octree
