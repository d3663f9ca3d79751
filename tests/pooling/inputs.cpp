// Shapes, files, and what is refused.
#include <tuple>

#include "common/io/array_files.hpp"
#include "tests/fixture/messages.hpp"
#include "tests/fixture/temp_folder.hpp"
#include "tests/pooling/support.hpp"

namespace kwb::pooling {
namespace {

void expect_refusal(const std::function<void()>& work, const std::vector<std::string>& mentions) {
  const std::string message = test::message_of<InputError>(work);
  for (const std::string& mention : mentions) test::expect_in(message, mention);
}

std::vector<int> extents(const Shape& shape) {
  return {shape.batch, shape.cameras, shape.depths, shape.rows, shape.columns, shape.channels};
}

class Folder : public test::TempFolder {
 public:
  explicit Folder(const std::map<std::string, io::Array>& arrays) {
    io::write_arrays(path(), arrays);
  }

  [[nodiscard]] std::unique_ptr<Problem> load(
      std::map<std::string, std::string> options = {}) const {
    options["--grid"] = "3,2,1";
    return test::chapter_under_test().load(path(), Options(options));
  }
};

Frustum small(Form form) { return awkward_frustum({2, 1, 3, 4, 5, 4}, {3, 2, 1}, form, 1); }

}  // namespace

TEST_CASE("stored features may have any number of dimensions") {
  CHECK(extents(stored_shape({2, 3}, {2, 8})) == std::vector{2, 1, 1, 1, 1, 8});
  CHECK(extents(stored_shape({2, 9, 3}, {2, 9, 8})) == std::vector{2, 1, 1, 9, 1, 8});
  CHECK(extents(stored_shape({2, 9, 7, 3}, {2, 9, 7, 8})) == std::vector{2, 1, 1, 9, 7, 8});
  CHECK(extents(stored_shape({2, 3, 4, 5, 6, 7, 3}, {2, 3, 4, 5, 6, 7, 8})) ==
        std::vector{2, 12, 5, 6, 7, 8});
}

TEST_CASE("shapes that do not match are refused, naming both") {
  expect_refusal(
      [] {
        stored_shape({2, 9, 3}, {2, 10, 8});
      },
      {"voxels [2,9,3]", "features [2,10,8]"});
  expect_refusal([] { stored_shape({2, 9, 3}, {}); }, {"voxels [2,9,3]", "features []"});
  expect_refusal([] { stored_shape({2, 9, 4}, {2, 9, 8}); }, {"voxels [2,9,4]", "[B,...,3]"});
  const Dimensions voxels{1, 2, 3, 4, 5, 3};
  const Dimensions depth{1, 2, 3, 4, 5};
  const Dimensions context{1, 2, 4, 5, 8};
  expect_refusal(
      [&] {
        fused_shape(voxels, {1, 2, 3, 5, 4}, context);
      },
      {"voxels [1,2,3,4,5,3]", "depth [1,2,3,5,4]"});
  expect_refusal(
      [&] {
        fused_shape(voxels, depth, {1, 2, 8, 4, 5});
      },
      {"context [1,2,8,4,5]", "depth [1,2,3,4,5]"});
  expect_refusal([&] { fused_shape({}, depth, context); }, {"voxels []", "depth [1,2,3,4,5]"});
  expect_refusal([&] { fused_shape(voxels, {120}, context); }, {"depth [120]"});
}

TEST_CASE("sizes that would overflow an index are refused") {
  expect_refusal([] { stored_shape({65536, 65536, 3}, {65536, 65536, 1}); }, {"too many points"});
  expect_refusal([] { stored_shape({0, 1ULL << 32, 3}, {0, 1ULL << 32, 1}); }, {"too many points"});
  expect_refusal([] { validate({.batch = 2}, {40000, 40000, 1}); }, {"too many cells"});
  expect_refusal([] { validate({.channels = kMostChannels + 1}, {}); }, {"too many channels"});
  expect_refusal([] { validate({.rows = -1}, {}); }, {"negative"});
  expect_refusal([] { validate({}, {4, 0, 1}); }, {"4,0,1"});
}

TEST_CASE("a missing array or an unknown variant is refused") {
  const Uploaded uploaded(small(Form::kFused));
  const DeviceBuffer<float> pooled(48);
  Scratch scratch;
  Input input = uploaded.input;
  expect_refusal([&] { pool(input, nullptr, scratch); }, {"pooled"});
  expect_refusal([&] { pool(input, pooled.data(), scratch, nullptr, "fastest"); }, {"baseline"});
  expect_refusal([&] { pool_backward(input, pooled.data(), {}); }, {"gradient of depth"});
  input.context = nullptr;
  expect_refusal([&] { pool(input, pooled.data(), scratch); }, {"context"});
  input.form = Form::kStored;
  expect_refusal([&] { pool(input, pooled.data(), scratch); }, {"features"});
}

TEST_CASE("both forms, in both precisions, come back from files as they were") {
  for (const Form form : {Form::kStored, Form::kFused}) {
    for (const bool half : {false, true}) {
      Frustum saved = small(form);
      if (half) round_to_half(saved);
      const Frustum read = read_frustum(Folder(arrays_of(saved)).path(), saved.grid);
      CHECK(extents(read.shape) == extents(saved.shape));
      CHECK((std::tie(read.form, read.precision) == std::tie(saved.form, saved.precision)));
      CHECK(read.voxels == saved.voxels);
      CHECK(read.rows == saved.rows);
      CHECK(read.depth == saved.depth);
    }
  }
}

TEST_CASE("a folder must hold exactly one form") {
  auto arrays = arrays_of(small(Form::kFused));
  arrays["features"] = arrays_of(small(Form::kStored)).at("features");
  expect_refusal([&] { std::ignore = Folder(arrays).load(); }, {"has: features.npy depth.npy"});
  arrays.erase("features");
  arrays.erase("context");
  expect_refusal([&] { std::ignore = Folder(arrays).load(); }, {"has: depth.npy."});
}

TEST_CASE("--grad gives gradients in the input's own shape, and must match the output") {
  const Folder folder({{"voxels", io::make_array<std::int64_t>({2, 1, 0, 3, 0, 0}, {1, 2, 3})},
                       {"features", io::make_array<double>({7, 8}, {1, 2, 1})},
                       {"right", io::make_array<float>({1, 2, 3, 4, 5, 6}, {1, 2, 3, 1})},
                       {"turned", io::make_array<float>({1, 2, 3, 4, 5, 6}, {1, 3, 2, 1})}});
  const auto problem = folder.load({{"--grad", folder.path() / "right.npy"}});
  test::check_variants(*problem, [&](const Call& call) {
    CHECK(problem->results(call).at("grad_features").shape == io::Shape{1, 2, 1});
    CHECK(result_of(*problem, call, "grad_features") == std::vector<float>{6, 0});
  });
  expect_refusal(
      [&] {
        std::ignore = folder.load({{"--grad", folder.path() / "turned.npy"}});
      },
      {"[1,3,2,1]", "[1,2,3,1]"});
}

}  // namespace kwb::pooling
