// How fast read_cloud is, from the page cache to centred floats, and how much memory it takes.
#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <malloc.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "common/base/random.hpp"
#include "common/io/cloud.hpp"
#include "tests/fixture/temp_folder.hpp"
#include "tests/io/support/samples.hpp"

namespace kwb::io::test {
namespace {

struct Format {
  const char* name;
  std::string (*header)(std::size_t count);
  std::string (*row)(const Xyz& point);
};

std::string ply_header(const char* format, const char* type, std::size_t count) {
  return fmt::format(
      "ply\nformat {0} 1.0\nelement vertex {1}\nproperty {2} x\nproperty {2} y\nproperty {2} z\n"
      "end_header\n",
      format, count, type);
}

std::string text_row(const Xyz& point) {
  return fmt::format("{:.3f} {:.3f} {:.3f}\n", point[0], point[1], point[2]);
}

const std::array<Format, 5> kTimedFormats{{
    {"floats.ply",
     [](std::size_t count) { return ply_header("binary_little_endian", "float", count); },
     [](const Xyz& point) {
       return bytes_of(Point{static_cast<float>(point[0]), static_cast<float>(point[1]),
                             static_cast<float>(point[2])});
     }},
    {"doubles.ply",
     [](std::size_t count) { return ply_header("binary_little_endian", "double", count); },
     [](const Xyz& point) { return bytes_of(point); }},
    {"text.ply", [](std::size_t count) { return ply_header("ascii", "double", count); }, text_row},
    {"survey.xyz", [](std::size_t /*count*/) { return std::string(); }, text_row},
    {"colours.csv", [](std::size_t /*count*/) { return std::string("x,y,z,r,g,b\n"); },
     [](const Xyz& point) {
       return fmt::format("{:.3f},{:.3f},{:.3f},117,73,49\n", point[0], point[1], point[2]);
     }},
}};

void write_survey(const std::filesystem::path& file, const Format& format, std::size_t count) {
  std::ofstream stream(file, std::ios::binary);
  stream << format.header(count);
  Random random(1);
  for (std::size_t row = 0; row < count; ++row) {
    stream << format.row({random.uniform(660'000, 661'000), random.uniform(5'400'000, 5'401'000),
                          random.uniform(200, 300)});
  }
}

// A figure of /proc/self/status, in bytes.
double memory_figure(const std::string& key) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(key)) return 1024 * std::stod(line.substr(key.size()));
  }
  return 0;
}

void time_reading(benchmark::State& state, const Format& format) {
  const auto count = static_cast<std::size_t>(state.range(0));
  const kwb::test::TempFolder folder;
  const auto file = folder.path() / format.name;
  write_survey(file, format, count);
  std::ofstream("/proc/self/clear_refs") << "5";  // forgets the peak so far
  const double before = memory_figure("VmRSS:");
  while (state.KeepRunning()) {
    if (read_cloud(file).points.size() != count) state.SkipWithError("points were lost");
  }
  const auto megabytes = static_cast<double>(std::filesystem::file_size(file)) / 1e6;
  state.counters["MB"] = {megabytes, benchmark::Counter::kIsIterationInvariantRate};
  state.counters["peak_bytes_a_point"] =
      (memory_figure("VmHWM:") - before) / static_cast<double>(count);
}

}  // namespace
}  // namespace kwb::io::test

int main(int argc, char** argv) {
  // Every read pays for fresh pages, as a program's only read does.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
  for (const auto& format : kwb::io::test::kTimedFormats) {
    benchmark::RegisterBenchmark(format.name, kwb::io::test::time_reading, format)
        ->Arg(1'000'000)
        ->Arg(10'000'000)
        ->Iterations(5)
        ->Unit(benchmark::kMillisecond);
  }
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::RunSpecifiedBenchmarks();
}
