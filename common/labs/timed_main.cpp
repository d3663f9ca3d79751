// Times a submission on a GPU, as the chapters time their variants.
#include <algorithm>
#include <array>
#include <exception>

#include "common/cuda/stopwatch.hpp"
#include "common/labs/device_call.cuh"

int main(int argc, char** argv) try {
  using namespace kwb::labs;
  constexpr int kRuns = 9;
  Job job(argc, argv);
  cudaStream_t stream = nullptr;
  require(cudaStreamCreate(&stream));
  kwb::Stopwatch stopwatch(stream);
  while (auto call = job.next_call()) {
    DeviceCall device(*call);
    const auto time_once = [&] {
      device.upload();  // poisons the outputs again
      const double milliseconds = stopwatch.time([&] { device.solve_whole(stream); });
      require(cudaGetLastError());
      return milliseconds;
    };
    time_once();  // a warm-up
    std::array<double, kRuns> times{};
    std::generate(times.begin(), times.end(), time_once);
    std::sort(times.begin(), times.end());
    device.download();
    job.reply(*call, {}, static_cast<std::uint64_t>(times[kRuns / 2] * 1e6));
  }
} catch (const std::exception& error) {
  kwb::labs::give_up(error.what());
}
