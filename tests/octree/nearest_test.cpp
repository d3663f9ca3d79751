// The exact search, on every variant.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "chapters/02_octree/support/chapter.hpp"
#include "chapters/02_octree/support/scans.hpp"
#include "common/harness/verify.hpp"
#include "common/spatial/clouds.hpp"
#include "tests/octree/support.hpp"

const kwb::Chapter& kwb::test::chapter_under_test() { return octree::chapter(); }

namespace kwb::octree {
namespace {

void check_answers(CloudPair clouds, const std::vector<int>& index,
                   const std::vector<float>& dist2) {
  const auto problem = make_nearest_problem(std::move(clouds));
  const auto same = [](float a, float b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  test::check_variants(*problem, [&](const Call& call) {
    CHECK(result<int>(*problem, call, "index") == index);
    CHECK(std::ranges::equal(result<float>(*problem, call, "dist2"), dist2, same));
  });
}

void check_against_reference(CloudPair clouds) {
  test::check_variants(*make_nearest_problem(std::move(clouds)));
}

void check_row(int count) {
  std::vector<int> index(count);
  std::iota(index.begin(), index.end(), 0);
  check_answers({in_a_row(count), in_a_row(count, 0.25F)}, index, std::vector(count, 0.0625F));
}

TEST_CASE("each lane of a warp can win the reduction") { check_row(32); }

TEST_CASE("a partly filled last warp still scans whole leaves") {
  check_row(37);
  check_answers({in_a_row(96), on_x_axis({94.75F})}, {95}, {0.0625F});
}

TEST_CASE("the build ends on more equal points than a leaf holds") {
  const auto problem = make_nearest_problem({pile_and_stray(), {{1, 2, 4}, {999, 1000, 1000}}});
  test::check_variants(*problem, [&](const Call& call) {
    CHECK(result<float>(*problem, call, "dist2") == std::vector{1.0F, 1.0F});
    CHECK(result<int>(*problem, call, "index")[1] == 97);
  });
}

TEST_CASE("queries far outside the cloud find its edge") {
  check_answers({in_a_row(200), on_x_axis({-1024, 199 + 4096})}, {0, 199}, {0x1p20F, 0x1p24F});
  check_against_reference(
      {uniform_cloud(300, 1), {{1e9F, 0, 0}, {-1e4F, 1e4F, -1e4F}, {0, 0, 1e18F}}});
}

TEST_CASE("without a finite point every answer is -1 and NaN") {
  check_answers({{}, in_a_row(2)}, {-1, -1}, {kNan, kNan});
  check_answers({on_x_axis({kNan, kInf, -kInf}), in_a_row(2)}, {-1, -1}, {kNan, kNan});
}

TEST_CASE("no queries give empty arrays") { check_answers({in_a_row(100), {}}, {}, {}); }

TEST_CASE("what is not finite is nobody's neighbour, and has none") {
  check_answers({on_x_axis({kNan, 5, kInf}), on_x_axis({kInf, 3, kNan, -kInf})}, {-1, 1, -1, -1},
                {kNan, 4, kNan, kNan});
}

TEST_CASE("a squared distance that overflows still has its point") {
  check_answers({on_x_axis({kNan, 3e38F}), on_x_axis({-3e38F, 3e38F})}, {1, 1}, {kInf, 0});
}

TEST_CASE("clouds of extreme size are searched exactly") {
  for (const float scale : {1e-30F, 3e38F}) {
    CloudPair clouds{uniform_cloud(200, 2), uniform_cloud(40, 3)};
    clouds.queries.push_back(clouds.points[7]);
    for (std::vector<Point>* cloud : {&clouds.points, &clouds.queries}) {
      for (Point& point : *cloud)
        point = {(2 * point.x - 1) * scale, point.y * scale, point.z * scale};
    }
    check_against_reference(std::move(clouds));
  }
}

// Seven strays beside each cell on the way down to a pile: the most nodes, and the fullest stack.
TEST_CASE("the deepest and widest tree fits its nodes and its stack") {
  std::vector<Point> points(97, Point{0, 0, 0});
  for (int depth = 0; depth < 10; ++depth) {
    const float side = std::ldexp(depth == 0 ? 1.0F : 0.75F, -depth);
    for (int octant = 1; octant < 8; ++octant) {
      const auto along = [&](int bit) { return (octant & bit) != 0 ? side : 0; };
      points.push_back({along(4), along(2), along(1)});
    }
  }
  check_against_reference({points, {{-1e-4F, -1e-4F, -1e-4F}, {0.3F, 0.3F, 0.3F}}});
}

TEST_CASE("a tall tree is searched in 64 bytes of scratch for each point and query" *
          doctest::skip(test::observed())) {
  const std::size_t points = 40'000;
  const std::size_t queries = 64;
  CloudPair clouds = scan_pair(points);
  clouds.queries.resize(queries);
  const auto problem = make_nearest_problem(std::move(clouds));
  for (const VariantInfo* variant : chapter().variants) {
    for (const char* stage : {"query", "total"}) {
      Scratch scratch;
      const Verdict verdict = verify(*problem, {*variant, stage, scratch, nullptr});
      INFO(variant->name, ", stage ", std::string(stage), ": ", verdict.first_fault);
      if (variant->hazard.empty() || test::without_gpu()) CHECK(verdict.passed());
      CHECK(scratch.bytes() <= 64 * (points + queries));
    }
  }
}

TEST_CASE("the last step is right with too many queries for a warp each" *
          doctest::skip(test::observed())) {
  CloudPair clouds = scan_pair(128 * multiprocessor_count() + 1);
  clouds.points.resize(2000);
  Scratch scratch;
  test::check_variant(*make_nearest_problem(std::move(clouds)),
                      find_variant(chapter().variants, "best"), scratch);
}

TEST_CASE("the steps from nearest_first on are right on a million points" *
          doctest::skip(test::without_gpu())) {
  const auto problem = make_nearest_problem(scan_pair(1'000'000));
  const VariantList ladder = ladder_of(chapter().variants);
  for (auto step = ladder.begin() + 4; step != ladder.end(); ++step) {
    Scratch scratch;
    test::check_variant(*problem, **step, scratch);
    CHECK(scratch.bytes() <= 64 * 2'000'000);
  }
}

}  // namespace
}  // namespace kwb::octree
