#include <cmath>
#include <limits>
#include <ostream>

#include "common/base/error.hpp"
#include "common/base/parallel.hpp"
#include "common/base/random.hpp"
#include "common/base/text.hpp"
#include "common/spatial/clouds.hpp"
#include "tests/fixture/fixture.hpp"

namespace kwb {

// These tests have no chapter, but the fixture that they are linked with asks for one.
const Chapter& test::chapter_under_test() { throw Error("There is no chapter under test."); }

namespace {

using doctest::Contains;

TEST_CASE("variants are ordered by their files' numbers, not by registration or by text") {
  VariantInfo tenth{.name = "tenth"};
  VariantInfo peer{.name = "peer"};
  VariantInfo second{.name = "second"};
  VariantInfo side{.name = "side"};
  VariantList list;
  add_variant(list, tenth, "v1/v10_a.cu");
  add_variant(list, peer, "peer_b.cu");
  add_variant(list, side, "../side_c.cu");
  add_variant(list, second, "/x/v2_d.cu");
  CHECK(list == VariantList{&second, &tenth, &side, &peer});
  CHECK(&find_variant(list, "best") == &tenth);
  CHECK(find_variant(list, "peer").role == Role::kPeer);
  CHECK_THROWS_WITH_AS(find_variant(list, "third"), Contains("second, tenth"), InputError);
}

TEST_CASE("NaN and infinity never pass for a number") {
  constexpr float kInf = std::numeric_limits<float>::infinity();
  CHECK(within(1.5F, 1, 0.5));
  CHECK(!within(1.5F, 1, 0.49));
  CHECK(!within(NAN, 1, 1e300));
  CHECK(!within(1, NAN, 1e300));
  CHECK(within(NAN, NAN, 0));
  CHECK(!within(kInf, 1e38, 1e30));
  CHECK(within(kInf, 1e39, 0));
  CHECK(!within(-kInf, 1e39, 0));
  CHECK(!within(1, kInf, kInf));
}

TEST_CASE("a bad option is refused by name") {
  const auto grid = [](const char* text) {
    return Options({{"--grid", text}, {"--other", ""}}).integers("--grid", ',', 3, 1, 99);
  };
  CHECK(grid("1,2,99") == std::vector{1, 2, 99});
  for (const char* bad : {"", "1,2", "1,2,3,", "1,2,3,4", "0,2,3", "1,2,100", "1,2,3x", "1, 2,3"}) {
    CHECK_THROWS_WITH_AS(grid(bad), Contains("--grid takes 3 whole numbers"), InputError);
  }
  CHECK(!Options().number("--radius"));
}

TEST_CASE("numbers are written for people") {
  CHECK(with_commas(999) == "999");
  CHECK(with_commas(2'147'491'680) == "2,147,491,680");
  CHECK(human_bytes(999) == "999 B");
  CHECK(human_bytes(999'960) == "1.0 MB");
}

TEST_CASE("parallel_for covers each index once, and passes an exception on") {
  std::vector<int> visits(1001);
  parallel_for(visits.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t index = begin; index < end; ++index) ++visits[index];
  });
  CHECK(visits == std::vector<int>(1001, 1));
  const auto fail = [](std::size_t /*begin*/, std::size_t /*end*/) { throw InputError("no"); };
  CHECK_THROWS_AS(parallel_for(100, fail), InputError);
}

// Recorded times belong to exactly this input, so a change here outdates them.
TEST_CASE("the built-in scene is the same on every platform") {
  CHECK(Random(0).bits() == 0xe220a8397b1dcdaf);  // SplitMix64's published first output
  std::uint64_t hash = 0;
  for (const std::byte byte : cloud_array(scene_cloud(5000)).data) {
    hash = hash * 1099511628211 + static_cast<std::uint64_t>(byte);
  }
  CHECK(hash == 8780089725373972502);
}

TEST_CASE("scratch is reused after a rewind, grows when it must, and is poisoned") {
  Scratch scratch;
  const int* first = scratch.take<int>(100);
  const std::size_t mark = scratch.mark();
  const int* second = scratch.take<int>(10);
  scratch.rewind(mark);
  CHECK(scratch.take<int>(5) == second);
  scratch.rewind();
  scratch.poison(kPoison);
  CHECK(scratch.take<int>(100) == first);
  CHECK(download(scratch.take<int>(20), 20) == std::vector<int>(20, -1));
  CHECK(scratch.bytes() == 120 * sizeof(int));
}

TEST_CASE("too much memory is refused with its size, and the device stays usable") {
  Scratch scratch;
  CHECK_THROWS_WITH_AS(scratch.take<float>(250'000'000'000'000), Contains("1.0 PB"), OutOfMemory);
  CHECK_THROWS_AS(scratch.take<double>(std::size_t{1} << 62), OutOfMemory);
  CHECK_NOTHROW(require_device());
  CHECK(DeviceBuffer<int>(std::vector{1, 2}).to_host() == std::vector{1, 2});
}

}  // namespace
}  // namespace kwb
