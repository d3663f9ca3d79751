#include <ostream>

#include "common/base/error.hpp"
#include "common/cuda/check.cuh"
#include "common/cuda/graph_memory.hpp"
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

TEST_CASE("a graph outlives the scratch that it was captured with") {
  const DeviceBuffer<int> counts(std::vector{1, 2, 3});
  const DeviceBuffer<std::int64_t> sums(3);
  const OwnedStream stream;
  CHECK(!is_capturing(stream.get()));
  KWB_CHECK(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
  CHECK(is_capturing(stream.get()));
  {
    const GraphMemory memory(stream.get());
    Scratch scratch;
    int* copy = scratch.take<int>(3);
    KWB_CHECK(cudaMemcpyAsync(copy, counts.data(), counts.bytes(), cudaMemcpyDeviceToDevice,
                              stream.get()));
    exclusive_sum(copy, sums.data(), 3, scratch, stream.get());
  }
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  KWB_CHECK(cudaStreamEndCapture(stream.get(), &graph));
  KWB_CHECK(cudaGraphInstantiate(&executable, graph, 0));
  for (int launch = 0; launch < 2; ++launch) {
    sums.fill(kPoison);
    KWB_CHECK(cudaGraphLaunch(executable, stream.get()));
    synchronize(stream.get());
    CHECK(sums.to_host() == std::vector<std::int64_t>{0, 1, 3});
  }
  KWB_CHECK(cudaGraphExecDestroy(executable));
  KWB_CHECK(cudaGraphDestroy(graph));
}

}  // namespace
}  // namespace kwb
