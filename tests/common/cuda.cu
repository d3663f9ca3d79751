#include <ostream>

#include "common/base/error.hpp"
#include "common/cuda/check.cuh"
#include "common/cuda/primitives.hpp"
#include "tests/fixture/fixture.hpp"

namespace kwb {
namespace {

TEST_CASE("a CUDA error becomes a plain sentence") {
  using doctest::Contains;
  CHECK_THROWS_WITH_AS(KWB_CHECK(cudaErrorNoDevice), "No GPU was found.", NoDevice);
  CHECK_THROWS_WITH_AS(KWB_CHECK(cudaErrorInsufficientDriver), Contains("driver is too old"),
                       NoDevice);
  CHECK_THROWS_WITH_AS(KWB_CHECK(cudaErrorNoKernelImageForDevice), Contains("7.5"), NoDevice);
  CHECK_THROWS_WITH_AS(KWB_CHECK(cudaErrorMemoryAllocation), Contains("memory"), OutOfMemory);
  CHECK_THROWS_WITH_AS(KWB_CHECK(cudaErrorInvalidValue), Contains("at cuda.cu:"), DeviceError);
}

TEST_CASE("the sort is stable, and looks at the given bits alone") {
  const DeviceBuffer<std::uint32_t> keys(std::vector<std::uint32_t>{0x121, 0x010, 0x020, 0x112});
  const DeviceBuffer<int> values(std::vector{0, 1, 2, 3});
  Scratch scratch;
  const auto spare = take_pairs<std::uint32_t>(4, scratch);
  const auto sorted = sort_pairs({keys.data(), values.data()}, spare, 4, 4, 8, scratch, nullptr);
  CHECK(download(sorted.values, 4) == std::vector{1, 3, 0, 2});
}

TEST_CASE("32-bit counts are summed in 64 bits") {
  const DeviceBuffer<int> counts(std::vector(4, 2'000'000'000));
  const DeviceBuffer<std::int64_t> sums(4);
  Scratch scratch;
  exclusive_sum(counts.data(), sums.data(), 4, scratch, nullptr);
  CHECK(sums.to_host().back() == 6'000'000'000);
}

}  // namespace
}  // namespace kwb
