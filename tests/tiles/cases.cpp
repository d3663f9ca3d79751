// The contract, on inputs whose lists can be written down, and the shapes that strain the kernels.
#include <limits>

#include "chapters/04_tiles/support/builtin.hpp"
#include "chapters/04_tiles/support/chapter.hpp"
#include "common/base/random.hpp"
#include "tests/tiles/expect.hpp"

const kwb::Chapter& kwb::test::chapter_under_test() { return tiles::chapter(); }

namespace kwb::tiles {
namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();

void add_small(Scene& scene, int count, Random& random) {
  for (int nth = 0; nth < count; ++nth) {
    const auto x = static_cast<float>(random.uniform(0, scene.width));
    const auto y = static_cast<float>(random.uniform(0, scene.height));
    scene.add(x, y, 1 + nth % 19, 1 + nth % 11, static_cast<float>(random.uniform(1, 9)));
  }
}

}  // namespace

TEST_CASE("with every Gaussian off screen, all offsets are 0") {
  Scene scene = four_tiles();
  scene.add(-50, 8, 4, 4, 1);
  scene.add(8, 500, 4, 4, 2);
  scene.add(-4, 8, 4, 4, 3);  // it ends where the screen begins
  scene.add(36, 8, 4, 4, 4);  // and this one begins where it ends
  expect_lists(scene, {0, 0, 0, 0, 0}, {});
}

TEST_CASE("one pair in the last tile") {
  Scene scene = four_tiles();
  scene.add(24, 24, 2, 2, 1);
  expect_lists(scene, {0, 0, 0, 0, 1}, {0});
}

TEST_CASE("a Gaussian that is not finite, or has no radius, leaves its neighbour alone") {
  Scene scene = four_tiles();
  scene.add(kNan, 8, 4, 4, 1);
  scene.add(24, 8, 4, 4, 2);
  scene.add(8, kNan, 4, 4, 1);
  scene.add(8, 8, 4, 4, kNan);
  scene.add(kInfinity, 8, 4, 4, 1);
  scene.add(8, 8, 4, 4, -kInfinity);
  scene.add(8, 8, 0, 4, 1);
  scene.add(8, 8, 4, -3, 1);
  expect_lists(scene, {0, 0, 1, 1, 1}, {1});
}

TEST_CASE("negative depths come first, equal depths go by index, and -0 equals 0") {
  Scene scene{.width = 16, .height = 16};
  for (const float depth : {2.0F, 0.0F, -1.0F, 2.0F, -0.0F, -3.0F, 0.0F, -1.0F, 1e-42F}) {
    scene.add(8, 8, 1, 1, depth);
  }
  expect_lists(scene, {0, 9}, {5, 2, 7, 1, 4, 6, 8, 0, 3});
}

TEST_CASE("a footprint's ends are exact") {
  Scene scene{.width = 64, .height = 16};
  scene.add(24, 8, 8, 1, 1);                 // 16 to 32: one tile
  scene.add(1e-6F, 8, 32, 1, 2);             // just past 32, where a float's sum is 32
  scene.add(16777264.0F, 8, 1 << 24, 1, 3);  // from 48
  expect_lists(scene, {0, 1, 3, 4, 5}, {1, 0, 1, 1, 2});
}

TEST_CASE("each camera has its own tiles and mask, and ids count through the cameras") {
  Scene scene = four_tiles();
  scene.cameras = 2;
  scene.add(16, 30, 4, 99, 2);  // it must not spill into the next camera
  scene.add(8, 8, 1, 1, 1);
  scene.add(8, 8, 0, 0, 1);
  scene.add(24, 2, 2, 99, 0.5);
  expect_lists(scene, {0, 2, 3, 4, 5, 5, 6, 6, 7}, {1, 0, 0, 0, 0, 3, 3});
  scene.mask = {1, 0, 0, 1, 1, 1, 1, 0};
  expect_lists(scene, {0, 2, 2, 2, 3, 3, 4, 4, 4}, {1, 0, 0, 3});
  scene.mask.assign(8, 0);
  expect_lists(scene, std::vector<std::int64_t>(9), {});
}

TEST_CASE("one radius serves both axes") {
  expect_lists(
      {.means2d = {14, 14, 24, 24}, .radii = {3, 1}, .depths = {2, 1}, .width = 32, .height = 32},
      {0, 1, 2, 3, 5}, {0, 0, 0, 1, 0});
}

TEST_CASE("no cameras give the one offset") { expect_lists({.cameras = 0}, {0}, {}); }

TEST_CASE("one huge Gaussian among small ones" * doctest::skip(test::observed())) {
  Random random(1);
  Scene scene = test::without_gpu() ? Scene{.width = 640, .height = 360} : Scene{};
  add_small(scene, 300, random);
  scene.add(960, 540, 5000, 5000, 4);
  add_small(scene, 300, random);
  check_scene(scene);
}

TEST_CASE("over a thousand Gaussians in each tile, more pairs than a block stages") {
  Random random(2);
  Scene scene{.width = 9, .height = 5, .tile = 1};
  for (int nth = 0; nth < 1100; ++nth) {
    scene.add(8, 4, 99, 99, static_cast<float>(random.uniform(1, 2)));
  }
  if (test::observed()) return check_best(scene);
  check_scene(scene);
}

TEST_CASE("equal depths on either side of a bucket's limit keep the order of their ids") {
  for (const int tied : {512, 513}) {
    Scene scene{.width = 16, .height = 16};
    for (int nth = 0; nth < tied; ++nth) scene.add(8, 8, 1, 1, 3);
    scene.add(8, 8, 1, 1, 1);
    check_total(scene, named({"local_sort", "patch_bins", "patch_first", "no_waiting", "best"}));
  }
}

// A block holds about 4,600 Gaussians on the CPU backend, and 18,600 on an H100.
TEST_CASE("a patch's list may be cut into slices, or be too long for that") {
  std::vector<int> sizes{5000};
  if (!test::observed()) sizes = {9000, test::without_gpu() ? 66'000 : 40'000};
  if (!test::without_gpu()) sizes.push_back(300'000);
  for (const int size : sizes) {
    Random random(size);
    Scene scene{.width = 32, .height = 16};
    add_small(scene, size, random);
    check_total(scene, named({"local_sort", "best"}));
  }
}

TEST_CASE("depths that crowd at the edge of a slice" * doctest::skip(test::observed())) {
  // One outlier puts all the others in a few bins of the histogram.
  Random random(5);
  Scene scene{.width = 16, .height = 16};
  scene.add(8, 8, 1, 1, -3e38F);
  for (int nth = 0; nth < (test::without_gpu() ? 8000 : 32'000); ++nth) {
    const double unit = random.uniform();
    scene.add(8, 8, 1, 1, static_cast<float>(1 + 0.1 * unit * unit));
  }
  check_total(scene, named({"local_sort", "patch_bins", "patch_first", "no_waiting", "best"}));
}

TEST_CASE("screens of every shape" * doctest::skip(test::observed())) {
  std::vector<Screen> screens{
      {1, 1, 1}, {100, 70, 32768}, {32768, 1, 500}, {1, 400, 7}, {7680, 4320, 256}};
  // Up to the most patches that the last variants bin, and beyond.
  if (!test::without_gpu())
    screens.insert(screens.end(), {{4096, 2048, 16}, {4097, 2048, 16}, {7680, 4320, 16}});
  Random random(3);
  for (const Screen& screen : screens) {
    Scene scene{.width = screen.width, .height = screen.height, .tile = screen.tile};
    add_small(scene, 200, random);
    scene.add(static_cast<float>(screen.width), static_cast<float>(screen.height), 700, 700, 5);
    check_scene(scene);
  }
}

TEST_CASE("more patches than a block can count" *
          doctest::skip(linked_backend() != Backend::kCpu)) {
  Random random(6);
  Scene scene{.width = 7680, .height = 288, .tile = 8};
  add_small(scene, 50, random);
  check_total(scene, named({"local_sort", "patch_bins", "patch_first", "no_waiting", "best"}));
}

TEST_CASE("8K in tiles of one pixel" * doctest::skip(test::without_gpu())) {
  Scene scene = courtyard(3000, 7680, 4320);
  for (int& radius : scene.radii) radius /= 8;
  scene.tile = 1;
  check_best(scene);
}

TEST_CASE("four cameras with masks, at full size" * doctest::skip(test::without_gpu())) {
  Scene scene = courtyard(400'000, 1920, 1080);
  scene.cameras = 4;
  Random random(4);
  scene.mask.resize(tile_count(scene.screen(), scene.cameras));
  for (std::uint8_t& kept : scene.mask) kept = random.chance(0.6) ? 1 : 0;
  check_scene(scene);
}

TEST_CASE("every variant is right on more awkward screens" * doctest::skip(test::observed())) {
  for (std::uint64_t seed = 100; seed < (test::without_gpu() ? 106 : 140); ++seed)
    check_scene(awkward_scene(330, seed));
}

}  // namespace kwb::tiles
