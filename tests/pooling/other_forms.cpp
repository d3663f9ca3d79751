// The prepared index, bf16, and voxels in other forms.
#include <bit>
#include <cstdint>
#include <ostream>

#include "tests/pooling/support.hpp"

namespace kwb::pooling {
namespace {

DeviceBuffer<float> poisoned(std::size_t count) {
  DeviceBuffer<float> buffer(count);
  buffer.fill(kPoison);
  return buffer;
}

DeviceBuffer<float> room_for(const Input& input) {
  return poisoned(cell_count(input.shape, input.grid) * input.shape.channels);
}

struct Prepared {
  explicit Prepared(const Input& input)
      : starts(cell_count(input.shape, input.grid) + 1),
        points(point_count(input.shape)),
        index{starts.data(), points.data(), static_cast<int>(starts.size() - 1)} {
    Scratch scratch;
    prepare_index({.shape = input.shape, .grid = input.grid, .voxels = input.voxels}, index,
                  scratch);
    synchronize(nullptr);
  }

  [[nodiscard]] std::vector<float> pool(Input input) const {
    const DeviceBuffer<float> pooled = room_for(input);
    input.voxels = nullptr;
    pool_prepared(input, index, pooled.data());
    return pooled.to_host();
  }

  DeviceBuffer<int> starts;
  DeviceBuffer<int> points;
  CellIndex index;
};

// Small whole numbers, which bf16 holds, and whose products and sums are exact.
std::vector<std::uint16_t> make_whole(std::vector<float>& values) {
  std::vector<std::uint16_t> halves;
  for (float& value : values) {
    value = static_cast<float>(halves.size() * 7 % 11) - 5;
    halves.push_back(std::bit_cast<std::uint32_t>(value) >> 16);
  }
  return halves;
}

}  // namespace

TEST_CASE("a prepared index serves other values, with the bits of the sorted gather") {
  for (const Form form : {Form::kStored, Form::kFused}) {
    Frustum frustum = awkward_frustum({2, 2, 9, 5, 3, 8}, {3, 2, 2}, form, 3);
    const Prepared prepared(Uploaded(frustum).input);
    frustum.rows = normal_values(frustum.rows.size(), 4);
    frustum.depth = normal_values(frustum.depth.size(), 5);
    CHECK(prepared.pool(Uploaded(frustum).input) == pooled_by(frustum, "sorted_gather"));

    frustum.grid.x = 4;
    CHECK_THROWS_WITH_AS((void)prepared.pool(Uploaded(frustum).input),
                         "the index has 12 cells, and the input 16", InputError);
  }
}

TEST_CASE("bf16 gives what the same values give in f32, in both forms and both directions") {
  for (const int channels : {3, 8}) {
    Frustum frustum = awkward_frustum({2, 1, 5, 9, 3, channels}, {3, 2, 2}, Form::kFused, 6);
    const DeviceBuffer<std::uint16_t> depth(make_whole(frustum.depth));
    const DeviceBuffer<std::uint16_t> context(make_whole(frustum.rows));
    const Uploaded wide(frustum);
    Input fused = wide.input;
    fused.precision = Precision::kBfloat16;
    fused.depth = depth.data();
    fused.context = context.data();
    const DeviceBuffer<std::uint16_t> features(depth.size() * channels);

    Scratch scratch;
    const DeviceBuffer<float> pooled = room_for(fused);
    for (const Input& input : {fused, store_features(fused, features.data())}) {
      for (const char* variant : {"baseline", "sorted_gather", "best"}) {
        pooled.fill(kPoison);
        pool(input, pooled.data(), scratch, nullptr, variant);
        CHECK(pooled.to_host() == pooled_by(frustum, "baseline"));
      }
    }
    const auto gradients = [&](const Input& input) {
      const auto by_depth = poisoned(depth.size());
      const auto by_context = poisoned(context.size());
      pool_backward(input, pooled.data(), {.depth = by_depth.data(), .context = by_context.data()});
      return std::pair(by_depth.to_host(), by_context.to_host());
    };
    CHECK(gradients(fused) == gradients(wide.input));
  }
}

TEST_CASE("int64 voxels do not wrap into the grid, and z levels can be kept") {
  constexpr std::int64_t kWraps = std::int64_t{1} << 32;
  const DeviceBuffer<std::int64_t> wide(std::vector<std::int64_t>{
      1, 0, 0, 1, 0, 1, 0, 1, 1, kWraps, 0, 0, 0, 2, 0, 0, -1, 1, 0, 0, 2});
  const DeviceBuffer<float> features(std::vector<float>{1, 2, 4, 8, 16, 32, 64});
  const DeviceBuffer<int> voxels(wide.size());
  const auto pooled_with = [&](bool keep_z) {
    const Grid grid = convert_voxels({wide.data(), 7, true, keep_z}, {2, 2, 2}, voxels.data());
    const Input input{
        .shape = {.rows = 7}, .grid = grid, .voxels = voxels.data(), .features = features.data()};
    return Prepared(input).pool(input);
  };
  CHECK(pooled_with(false) == std::vector<float>{0, 3, 4, 0});
  CHECK(pooled_with(true) == std::vector<float>{0, 1, 0, 0, 0, 2, 4, 0});
  CHECK_THROWS_WITH_AS(convert_voxels({.keep_z = true}, {2000, 2000, 2000}, nullptr),
                       doctest::Contains("too many cells"), InputError);
}

TEST_CASE("the backward pass takes more depths than it stages, and more channels than it holds") {
  for (const int channels : {23, 84}) {
    Frustum frustum = awkward_frustum({1, 2, 67, 3, 5, channels}, {3, 2, 2}, Form::kFused, 7);
    frustum.grad_pooled = normal_values(cell_count(frustum.shape, frustum.grid) * channels, 8);
    test::check_variants(*make_problem(frustum));
  }
}

}  // namespace kwb::pooling
