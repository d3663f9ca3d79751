#include "common/cuda/stopwatch.hpp"

#include <algorithm>
#include <array>

#include "common/cuda/check.cuh"
#include "common/cuda/warp.cuh"

namespace kwb {
namespace {

constexpr int kBlockSize = 256;
constexpr int kLoadsPerThread = 4;
constexpr unsigned char kFiller = 0x5A;

__global__ void read_all(const uint4* words, std::size_t count, unsigned* sink) {
  const std::size_t first = std::size_t{blockIdx.x} * kBlockSize * kLoadsPerThread + threadIdx.x;
  unsigned bits = 0;
  for (int load = 0; load < kLoadsPerThread; ++load) {
    const std::size_t index = first + static_cast<std::size_t>(load * kBlockSize);
    const uint4 word = index < count ? words[index] : uint4{};
    bits ^= word.x ^ word.y ^ word.z ^ word.w;
  }
  // Equal words cancel, but the compiler cannot know that and so keeps the loads.
  if (bits != 0) *sink = bits;
}

}  // namespace

void Stopwatch::Destroy::operator()(CUevent_st* event) const {
  static_cast<void>(cudaEventDestroy(event));
}

Stopwatch::Event Stopwatch::make_event() {
  cudaEvent_t event = nullptr;
  KWB_CHECK(cudaEventCreate(&event));
  return Event(event);
}

Stopwatch::Stopwatch(Stream stream) : stream_(stream), evictor_(3 * device_info().l2_bytes) {
  evictor_.fill(kFiller);
}

void Stopwatch::read(const DeviceBuffer<std::byte>& buffer) {
  const std::size_t count = buffer.size() / sizeof(uint4);
  if (count == 0) return;
  const auto blocks = static_cast<unsigned>(ceil_div(count, kBlockSize * kLoadsPerThread));
  read_all<<<blocks, kBlockSize, 0, stream_>>>(reinterpret_cast<const uint4*>(buffer.data()), count,
                                               sink_.data());
  KWB_CHECK_LAUNCH();
}

double Stopwatch::time(const std::function<void()>& work) {
  // Flushing by a write would leave dirty lines, and the work would pay for writing them back.
  read(evictor_);
  KWB_CHECK(cudaEventRecord(start_.get(), stream_));
  work();
  KWB_CHECK(cudaEventRecord(stop_.get(), stream_));
  KWB_CHECK(cudaEventSynchronize(stop_.get()));
  float milliseconds = 0;
  KWB_CHECK(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()));
  return milliseconds;
}

double Stopwatch::read_bandwidth() {
  const DeviceBuffer<std::byte> data(
      std::min(std::size_t{2} << 30, device_info().memory_bytes / 4));
  data.fill(kFiller);
  std::array<double, 9> times{};
  for (double& milliseconds : times) milliseconds = time([&] { read(data); });
  std::sort(times.begin(), times.end());
  return static_cast<double>(data.size()) / times[times.size() / 2] / 1e6;
}

}  // namespace kwb
