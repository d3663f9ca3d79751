// Scenes that the histogram's sort does not suit, and gsplat's packed form.
#include <algorithm>

#include "chapters/04_tiles/support/reference.hpp"
#include "common/base/random.hpp"
#include "tests/tiles/expect.hpp"

namespace kwb::tiles {
namespace {

// One in `every` Gaussians is visible.
template <class Depth>
Scene scattered(Scene scene, int count, int every, Depth depth) {
  Random random(count);
  for (int nth = 0; nth < count; ++nth) {
    const auto x = static_cast<float>(random.uniform(0, scene.width));
    const auto y = static_cast<float>(random.uniform(0, scene.height));
    scene.add(x, y, nth % every == 0 ? 1 + nth % 19 : 0, 1 + nth % 11,
              static_cast<float>(depth(random)));
  }
  return scene;
}

double flat(Random& /*random*/) { return 1; }
double layered(Random& random) { return static_cast<double>(random.below(3)) - 1; }
double spread(Random& random) { return random.uniform(1, 9); }

}  // namespace

// A block holds 4,074 Gaussians on a T4, and 17,984 on an H100.
TEST_CASE("equal depths in short lists and in long ones") {
  for (const int count : {1500, test::observed() ? 0 : 50'000}) {
    check_best(scattered({.width = 136, .height = 16}, count, 1, flat));
    check_best(scattered({.width = 136, .height = 16}, count, 1, layered));
  }
  if (test::observed()) check_best(scattered(four_tiles(), 18'000, 1, flat));
}

TEST_CASE("a whole scene in two patches" * doctest::skip(test::observed())) {
  // On a T4, a few slices turn out longer than a block holds.
  check_best(scattered({.width = 256, .height = 16}, 1'000'000, 1, spread));
  if (!test::without_gpu()) {
    for (const int count : {4'096'000, 4'096'001})
      check_best(scattered(four_tiles(), count, 1, spread));
  }
}

TEST_CASE("many cameras go in bands, which may cut a camera, be empty, or give up" *
          doctest::skip(test::observed())) {
  // 7 cameras of 66 rows are three bands of 204.
  constexpr int kEach = 450'000;
  Scene scene = scattered({.cameras = 7, .width = 2560, .height = 1050}, 7 * kEach, 100, spread);
  std::fill(scene.radii.begin() + 2 * 6 * kEach, scene.radii.end(), 0);
  for (int id = 4 * kEach; id < 4 * kEach + 600; ++id) {
    scene.means2d[2 * id] = scene.means2d[2 * id + 1] = 8;
    scene.radii[2 * id] = 1;
    scene.depths[id] = 2;
  }
  scene.mask.resize(tile_count(scene.screen(), scene.cameras));
  for (std::size_t tile = 0; tile < scene.mask.size(); ++tile)
    scene.mask[tile] = tile % 7 != 3 ? 1 : 0;
  check_best(scene);
}

TEST_CASE("the packed form gives the lists of the full one, in any order of cameras") {
  constexpr int kCameras = 3;
  constexpr int kCount = 300;
  const Scene packed = scattered({.width = 200, .height = 70}, kCount, 1, layered);
  Random random(1);
  std::vector<std::int64_t> cameras(kCount);
  for (std::int64_t& camera : cameras) camera = static_cast<int>(random.below(kCameras + 2)) - 1;
  cameras.back() = std::int64_t{1} << 32;

  Scene full{.cameras = kCameras, .width = packed.width, .height = packed.height};
  for (int id = 0; id < kCameras * kCount; ++id) {
    const int nth = id % kCount;
    full.add(packed.means2d[2 * nth], packed.means2d[2 * nth + 1],
             cameras[nth] == id / kCount ? packed.radii[2 * nth] : 0, packed.radii[2 * nth + 1],
             packed.depths[nth]);
  }
  Lists expected = reference_lists(full);
  for (int& id : expected.ids) id %= kCount;

  const DeviceBuffer<float> means2d(packed.means2d);
  const DeviceBuffer<int> radii(packed.radii);
  const DeviceBuffer<float> depths(packed.depths);
  const DeviceBuffer<std::int64_t> camera_ids(cameras);
  const Gaussians gaussians{means2d.data(), radii.data(), depths.data(),    kCount,
                            kCameras,       false,        camera_ids.data()};
  for (const VariantInfo* variant : test::chapter_under_test().variants) {
    const DeviceBuffer<std::int64_t> offsets(expected.offsets.size());
    DeviceBuffer<int> ids;
    Scratch scratch;
    intersect(gaussians, packed.screen(), offsets.data(), ids, scratch, nullptr, variant->name);
    INFO(std::string(variant->name));
    CHECK(offsets.to_host() == expected.offsets);
    CHECK(ids.to_host() == expected.ids);
  }
}

}  // namespace kwb::tiles
