// libFuzzer's entry points: fuzz-io --format=ply CORPUS [libFuzzer's flags].
// The corpus folder is first given valid files to start from.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "tests/io/support/exercise.hpp"
#include "tests/io/support/samples.hpp"

namespace {

std::string_view fuzzed_format;

void write_seeds(const std::filesystem::path& corpus) {
  if (std::filesystem::is_regular_file(corpus)) return;  // one finding, to be run again
  std::filesystem::create_directories(corpus);
  kwb::Random random(1);
  for (int seed = 0; seed < 60; ++seed) {
    std::ofstream(corpus / ("seed-" + std::to_string(seed)), std::ios::binary)
        << kwb::io::test::random_sample(fuzzed_format, random).bytes;
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter): libFuzzer's own
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  for (const std::string_view format : kwb::io::test::kFormats) {
    if (*argc >= 3 && (*argv)[1] == "--format=" + std::string(format)) fuzzed_format = format;
  }
  if (fuzzed_format.empty()) {
    std::cerr << "Usage: fuzz-io --format=ply|pcd|las|bin|npy|npz|txt CORPUS [libFuzzer's flags]\n";
    std::exit(2);
  }
  write_seeds((*argv)[2]);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  kwb::io::test::exercise_parsers(fuzzed_format, {reinterpret_cast<const char*>(data), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
