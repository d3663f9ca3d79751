// How INPUT and the chapter's options become a problem.
#include "chapters/02_octree/support/chapter.hpp"
#include "common/base/error.hpp"
#include "common/io/array_files.hpp"
#include "common/spatial/clouds.hpp"
#include "tests/fixture/temp_folder.hpp"
#include "tests/octree/support.hpp"

namespace kwb::octree {
namespace {

using Flags = std::map<std::string, std::string>;

class Folder : public test::TempFolder {
 public:
  Folder() {
    io::write_arrays(path(), {{"points", cloud_array(in_a_row(3))},
                              {"queries", cloud_array(on_x_axis({0, 0}))},
                              {"radii", io::make_array(std::vector{0.5, 1.5}, {2})},
                              {"one_radius", io::make_array(std::vector{0.5}, {1})}});
  }

  [[nodiscard]] std::string file(const std::string& name) const { return path() / name; }
  [[nodiscard]] std::unique_ptr<Problem> load(const std::string& name, Flags flags) const {
    return chapter().load(path() / name, Options(std::move(flags)));
  }
};

TEST_CASE_FIXTURE(Folder, "survey coordinates keep their precision, in one frame for both clouds") {
  io::write_text(file("cloud.xyz"), "0 5400000.0 0\n0 5400000.1 0\n0 5400000.2 0\n0 5400000.3 0\n");
  io::write_text(file("probe.xyz"), "0 5400000.29 0\n");
  const auto problem = load("cloud.xyz", {{"--queries", file("probe.xyz")}});
  test::check_variants(*problem, [&](const Call& call) {
    CHECK(result<int>(*problem, call, "index") == std::vector{3});
    CHECK(result<float>(*problem, call, "dist2")[0] * 1e4 == doctest::Approx(1).epsilon(1e-3));
  });
}

TEST_CASE_FIXTURE(Folder, "--radius is a number or a file") {
  const auto check_offsets = [&](const std::string& radius, const std::vector<int>& offsets) {
    const auto problem = load("", {{"--radius", radius}});
    test::check_variants(*problem, [&](const Call& call) {
      CHECK(result<int>(*problem, call, "offsets") == offsets);
    });
  };
  check_offsets("1", {0, 2, 4});
  check_offsets(file("radii.npy"), {0, 1, 3});
}

TEST_CASE_FIXTURE(Folder, "--k gives a row for each query, padded") {
  const auto problem = load("", {{"--k", "4"}});
  test::check_variants(*problem, [&](const Call& call) {
    CHECK(problem->results(call).at("dist2").shape == io::Shape{2, 4});
    CHECK(result<int>(*problem, call, "index") == std::vector{0, 1, 2, -1, 0, 1, 2, -1});
  });
}

TEST_CASE_FIXTURE(Folder, "bad options are refused") {
  for (const char* radius : {"-1", "-1e-60", "nan", "wide", ""}) {
    CHECK_THROWS_AS((void)load("", {{"--radius", radius}}), InputError);
  }
  CHECK_THROWS_AS((void)load("", {{"--radius", file("one_radius.npy")}}), InputError);
  CHECK_THROWS_AS((void)load("", {{"--radius", file("missing.npy")}}), InputError);
  CHECK_THROWS_AS((void)load("", {{"--radius", "1"}, {"--approx", ""}}), InputError);
  CHECK_THROWS_AS((void)load("", {{"--radius", "1"}, {"--k", "2"}}), InputError);
  CHECK_THROWS_AS((void)load("", {{"--k", "65"}}), InputError);
  CHECK_THROWS_WITH_AS((void)load("points.npy", {}), doctest::Contains("--queries"), InputError);
  CHECK_THROWS_AS(chapter().builtin(10, Options(Flags{{"--queries", file("queries.npy")}})),
                  InputError);
}

TEST_CASE("the last step is right on a real scan" *
          doctest::skip(test::observed() || !test::sample_file("clouds/garden.ply"))) {
  std::vector<Point> points =
      io::read_cloud(test::sample_file("clouds/garden.ply").value_or("")).points;
  std::vector<Point> queries(points.end() - 2'000, points.end());
  points.resize(points.size() - queries.size());
  Scratch scratch;
  test::check_variant(*make_nearest_problem({points, queries}),
                      find_variant(chapter().variants, "best"), scratch);
}

}  // namespace
}  // namespace kwb::octree
