// The k nearest points, and the searches of batches.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "chapters/02_octree/octree.hpp"
#include "chapters/02_octree/support/scans.hpp"
#include "common/base/error.hpp"
#include "common/base/random.hpp"
#include "common/spatial/kd_tree.hpp"
#include "tests/octree/support.hpp"

namespace kwb::octree {
namespace {

// Whole coordinates: squared distances are exact, and many tie. Padding lies among the points.
struct WholeClouds {
  WholeClouds(std::size_t room, std::vector<int> used, std::uint64_t seed)
      : count(room), lengths(std::move(used)), points(count * lengths.size()) {
    Random random(seed);
    const auto whole = [&] { return static_cast<float>(random.below(9)); };
    for (Point& point : points) point = {whole(), whole(), random.chance(0.02) ? kNan : whole()};
    on_device = DeviceBuffer<Point>(points);
    device_lengths = DeviceBuffer<int>(lengths);
  }

  [[nodiscard]] Batch batch() const {
    return {on_device.data(), count, lengths.size(), device_lengths.data()};
  }

  [[nodiscard]] bool exists(std::size_t row) const {
    return static_cast<int>(row % count) < lengths[row / count] && all_finite(points[row]);
  }

  std::size_t count;
  std::vector<int> lengths;
  std::vector<Point> points;
  DeviceBuffer<Point> on_device;
  DeviceBuffer<int> device_lengths;
};

using Ranking = std::vector<std::pair<float, int>>;

// For each query, all points of its cloud by distance and then by index.
std::vector<Ranking> rank_all(const WholeClouds& clouds, const WholeClouds& queries) {
  std::vector<Ranking> all(queries.points.size());
  for (std::size_t row = 0; row < all.size(); ++row) {
    const std::size_t first = row / queries.count * clouds.count;
    for (std::size_t index = 0; index < clouds.count && queries.exists(row); ++index) {
      if (!clouds.exists(first + index)) continue;
      all[row].emplace_back(exact_dist2(clouds.points[first + index], queries.points[row]), index);
    }
    std::ranges::sort(all[row]);
  }
  return all;
}

struct Found {
  explicit Found(std::size_t places) : index(places), dist2(places) {
    index.fill(kOtherPoison);
    dist2.fill(kOtherPoison);
  }

  [[nodiscard]] Answers answers() const { return {index.data(), dist2.data()}; }

  void check(const std::vector<Ranking>& rankings, int k, float no_dist2) const {
    std::vector<int> indices;
    std::vector<float> distances;
    for (Ranking ranking : rankings) {
      ranking.resize(k, {no_dist2, -1});
      for (const auto& [distance, point] : ranking) {
        indices.push_back(point);
        distances.push_back(distance);
      }
    }
    CHECK(index.to_host() == indices);
    CHECK(std::ranges::equal(dist2.to_host(), distances, [](float a, float b) {
      return a == b || (std::isnan(a) && std::isnan(b));
    }));
  }

  DeviceBuffer<int> index;
  DeviceBuffer<float> dist2;
};

void check_lists(const Hits& hits, const std::vector<Ranking>& rankings, Within within) {
  std::vector<std::int64_t> offsets{0};
  std::vector<int> index;
  for (const Ranking& ranking : rankings) {
    for (const auto& [distance, point] : ranking) {
      const bool has_room = std::ssize(index) - offsets.back() < within.max_neighbours;
      if (has_room && distance <= within.radius * within.radius) index.push_back(point);
    }
    std::sort(index.begin() + offsets.back(), index.end());
    offsets.push_back(std::ssize(index));
  }
  CHECK(hits.offsets.to_host() == offsets);
  CHECK(hits.index.to_host() == index);
}

// Every search, by its function and through an Index that has outlived its points.
void check_searches(const WholeClouds& clouds, const WholeClouds& queries,
                    const std::vector<int>& counts) {
  const std::vector<Ranking> rankings = rank_all(clouds, queries);
  Scratch scratch;
  scratch.poison(kOtherPoison);
  const DeviceBuffer<Point> copy(clouds.points);
  Batch lent = clouds.batch();
  lent.points = copy.data();
  const Index built(lent);
  copy.fill(kPoison);

  const Found once(rankings.size());
  const Found again(rankings.size());
  nearest_in_batch(clouds.batch(), queries.batch(), once.answers(), scratch);
  built.nearest(queries.batch(), again.answers(), scratch);
  once.check(rankings, 1, kNan);
  again.check(rankings, 1, kNan);

  for (const int count : counts) {
    CAPTURE(count);
    const int k = std::min(count, kMostNeighbours);
    const Found directly(rankings.size() * k);
    const Found by_index(rankings.size() * k);
    k_nearest(clouds.batch(), queries.batch(), k, directly.answers(), scratch);
    built.k_nearest(queries.batch(), k, by_index.answers(), scratch);
    directly.check(rankings, k, kInf);
    by_index.check(rankings, k, kInf);

    const Within within{.radius = 4, .max_neighbours = count};
    Hits hits;
    if (count == counts.front()) {
      radius_search_in_batch(clouds.batch(), queries.batch(), within, hits, scratch);
    } else {
      built.radius_search(queries.batch(), within, hits, scratch);
    }
    check_lists(hits, rankings, within);
  }
}

TEST_CASE("ragged batches, with ties by index") {
  const std::vector counts =
      test::observed() ? std::vector{3, 40} : std::vector{1, 2, 16, 32, 33, 64, 100, 5000};
  check_searches({1100, {1100, 0, 33, 1025, 9999, -1}, 1}, {5, {5, 5, 2, 9, 0, 5}, 2}, counts);
  check_searches({1024, {1024, 7, 990}, 3}, {34, {1, 2, 34}, 4}, {5, 32});  // a small search
}

TEST_CASE("batches without clouds, points or queries") {
  check_searches({7, {}, 1}, {3, {}, 2}, {2, 3});
  check_searches({0, {0, 0}, 1}, {3, {3, 1}, 2}, {2, 3});
  check_searches({7, {7, 7}, 1}, {0, {0, 0}, 2}, {2, 3});
}

TEST_CASE("batches whose queries are sorted, and batches of many clouds" *
          doctest::skip(test::observed())) {
  check_searches({40, {40, 3, 35}, 1}, {11'111, {11'111, 500, 10'000}, 2}, {8});
  check_searches({5, std::vector(3000, 4), 1}, {2, std::vector(3000, 2), 2}, {3});
}

TEST_CASE("an Index of one cloud has the last step's search") {
  const DeviceBuffer<Point> points(in_a_row(2000));
  const Index built({points.data(), points.size()});
  Scratch scratch;
  for (const int count : {3, test::observed() ? 40 : 20'000}) {
    const DeviceBuffer<Point> queries(in_a_row(count, 0.25F));
    const Found found(count);
    built.nearest({queries.data(), queries.size()}, found.answers(), scratch);
    std::vector<int> expected(count, 1999);
    std::iota(expected.begin(), expected.begin() + std::min(count, 2000), 0);
    CHECK(found.index.to_host() == expected);
  }
}

TEST_CASE("the k nearest match the reference on awkward input, and on a scene") {
  for (const std::size_t size : {0, 1, 2, 31, 33, test::observed() ? 70 : 1025}) {
    for (const int k : {1, 16, 64}) {
      test::check_variants(*make_k_nearest_problem(awkward_pair(size, size + k), k));
    }
  }
  if (!test::observed()) test::check_variants(*make_k_nearest_problem(scan_pair(5000), 16));
}

TEST_CASE("points whose distances overflow come before the padding") {
  const auto problem =
      make_k_nearest_problem({on_x_axis({kInf, 3e38F, 1, 2e38F}), on_x_axis({0})}, 4);
  test::check_variants(*problem, [&](const Call& call) {
    CHECK(result<int>(*problem, call, "index") == std::vector{2, 1, 3, -1});
  });
}

// Were every box that ties visited, this would take minutes without a GPU.
TEST_CASE("many equal points are not all visited" * doctest::skip(test::observed())) {
  const DeviceBuffer<Point> points(std::vector(600'000, Point{1, 2, 3}));
  const Found found(4000);
  Scratch scratch;
  k_nearest({points.data(), points.size()}, {points.data(), 2000}, 2, found.answers(), scratch);
  found.check(std::vector(2000, Ranking{{0, 0}, {0, 1}}), 2, kInf);
}

// So would this, if the last few of a query's hits were sought beyond its radius.
TEST_CASE("a capped list's last round stays within the radius" * doctest::skip(test::observed())) {
  constexpr int kQueries = 3000;
  const DeviceBuffer<Point> points(in_a_row(300'000));
  Hits hits;
  Scratch scratch;
  radius_search_in_batch({points.data(), points.size()}, {points.data() + 20, kQueries},
                         {.radius = 20, .max_neighbours = 39}, hits, scratch);
  std::vector<int> expected(39 * kQueries);
  for (int place = 0; place < 39 * kQueries; ++place) expected[place] = place / 39 + 1 + place % 39;
  CHECK(hits.index.to_host() == expected);
}

TEST_CASE("a batch's bad arguments are named") {
  const WholeClouds two(4, {4, 4}, 1);
  const WholeClouds three(4, {4, 4, 4}, 1);
  const Found found(3 * 4 * 65);
  Scratch scratch;
  Hits hits;
  for (const int k : {0, 65}) {
    CHECK_THROWS_WITH_AS(k_nearest(two.batch(), two.batch(), k, found.answers(), scratch),
                         doctest::Contains("k must be from 1 to 64"), InputError);
  }
  CHECK_THROWS_WITH_AS(Index(two.batch()).nearest(three.batch(), found.answers(), scratch),
                       "There are 2 clouds of points, but 3 of queries.", InputError);
  CHECK_THROWS_WITH_AS(
      radius_search_in_batch(two.batch(), two.batch(), {.max_neighbours = 0}, hits, scratch),
      doctest::Contains("max_neighbours"), InputError);
  CHECK_THROWS_AS(k_nearest(two.batch(), two.batch(), 1, {}, scratch), InputError);
  CHECK_THROWS_AS(Index({two.batch().points, 1, kMostSamples + 1}), InputError);
  CHECK_THROWS_AS(Index({two.batch().points, kMostPoints, 2}), InputError);
}

}  // namespace
}  // namespace kwb::octree
