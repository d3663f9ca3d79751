// The public function: its arguments, and results too large for 32 bits.
#include "chapters/04_tiles/kernels/job.hpp"
#include "common/base/error.hpp"
#include "tests/tiles/expect.hpp"

namespace kwb::tiles {
namespace {

struct Caller {
  explicit Caller(const Scene& scene)
      : means2d(scene.means2d),
        radii(scene.radii),
        depths(scene.depths),
        gaussians{means2d.data(), radii.data(), depths.data(), scene.gaussians().count},
        screen(scene.screen()),
        offsets(tile_count(screen, 1) + 1) {}

  void call(std::string_view variant = "best") {
    intersect(gaussians, screen, offsets.data(), ids, scratch, stream.get(), variant);
    synchronize(stream.get());
  }

  DeviceBuffer<float> means2d;
  DeviceBuffer<int> radii;
  DeviceBuffer<float> depths;
  Gaussians gaussians;
  Screen screen;
  DeviceBuffer<std::int64_t> offsets;
  DeviceBuffer<int> ids;
  Scratch scratch;
  OwnedStream stream;
};

// Each covers the whole screen, and the later ones are nearer.
Scene screen_filling(int count, Scene scene = {}) {
  for (int id = 0; id < count; ++id)
    scene.add(0, 0, 40'000, 40'000, static_cast<float>(count - id));
  return scene;
}

constexpr int kPastInt = 263'173;  // x 120 x 68 tiles is just over 2^31 pairs

}  // namespace

TEST_CASE("intersect gives the lists, and a second call takes no more memory") {
  Scene scene = four_tiles();
  scene.add(16, 8, 4, 4, 2);
  scene.add(24, 8, 4, 4, 1);
  Caller caller(scene);
  caller.call();
  const std::size_t scratch_bytes = caller.scratch.bytes();
  caller.call();
  CHECK(caller.scratch.bytes() == scratch_bytes);
  CHECK(caller.offsets.to_host() == std::vector<std::int64_t>{0, 1, 3, 3, 3});
  CHECK(caller.ids.to_host() == std::vector<int>{0, 1, 0});
}

TEST_CASE("intersect refuses bad arguments") {
  const auto refusal = [](auto spoil) {
    Caller caller(screen_filling(2, four_tiles()));
    spoil(caller);
    return message_of<InputError>([&] { caller.call(); });
  };
  expect_in(refusal([](Caller& bad) { bad.screen.tile = 0; }), "tile");
  expect_in(refusal([](Caller& bad) { bad.screen.width = -1; }), "width");
  expect_in(refusal([](Caller& bad) { bad.screen.height = kMaxPixels + 1; }), "height");
  expect_in(refusal([](Caller& bad) { bad.screen = {32768, 32768, 1}; }), "1,073,741,824 tiles");
  expect_in(refusal([](Caller& bad) { bad.gaussians.cameras = 40'000; }), "80,000 rows");
  expect_in(refusal([](Caller& bad) { bad.gaussians.cameras = -1; }), "negative");
  expect_in(refusal([](Caller& bad) { bad.gaussians.count = -1; }), "negative");
  expect_in(refusal([](Caller& bad) { bad.gaussians.count = kMaxGaussians + 1; }), "at most");
  expect_in(refusal([](Caller& bad) { bad.gaussians.depths = nullptr; }), "null");
  expect_in(refusal([](Caller& bad) { bad.offsets = {}; }), "null");
  expect_in(refusal([](Caller& bad) { ++bad.gaussians.means2d; }), "aligned");
  expect_in(message_of<InputError>([] { Caller(four_tiles()).call("fastest"); }), "baseline");
}

TEST_CASE("2,147,491,680 pairs that do not fit are refused with their number" *
          doctest::skip(linked_backend() != Backend::kCpu)) {
  set_memory_limit(1'000'000'000);
  Caller caller(screen_filling(kPastInt));
  for (const VariantInfo* variant : named({"baseline", "block_scan", "block_write", "depth_first",
                                           "cull_early", "patch_bins", "best"})) {
    expect_in(message_of<OutOfMemory>([&] { caller.call(variant->name); }), "2,147,491,680 pairs");
  }
  set_memory_limit(std::nullopt);
}

TEST_CASE("one block's count does not wrap, even past 2^32" * doctest::skip(test::observed())) {
  Caller caller(screen_filling(4000, {.width = 8192, .height = 4096, .tile = 1}));
  for (const VariantInfo* variant : test::chapter_under_test().variants) {
    expect_in(message_of<OutOfMemory>([&] { caller.call(variant->name); }),
              "134,217,728,000 pairs");
  }
}

TEST_CASE("2,147,491,680 pairs on a card are right, or refused with their number" *
          doctest::skip(test::without_gpu())) {
  Caller caller(screen_filling(kPastInt));
  expect_in(message_of<OutOfMemory>([&] { caller.call("baseline"); }), "2,147,491,680 pairs");
  if (device_info().memory_bytes < 16'000'000'000) return;

  caller.ids.fill(kPoison);
  caller.call();
  std::vector<std::int64_t> offsets(120 * 68 + 1);
  for (std::size_t tile = 0; tile < offsets.size(); ++tile) {
    offsets[tile] = static_cast<std::int64_t>(tile) * kPastInt;
  }
  REQUIRE(caller.offsets.to_host() == offsets);
  std::vector<int> nearest_first(kPastInt);
  for (int rank = 0; rank < kPastInt; ++rank) nearest_first[rank] = kPastInt - 1 - rank;
  // The last tile's list is the one that crosses 2^31.
  for (const int tile : {0, 119, 4079, 4080, 8158, 8159}) {
    CHECK(download(caller.ids.data() + offsets[tile], kPastInt) == nearest_first);
  }
}

}  // namespace kwb::tiles
