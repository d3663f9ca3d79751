// Files from other software, through `kwb-knn run`. They are not in the repository:
// KWB_SAMPLE_DATA names a folder with clouds/ and clouds.tsv, the figures that each must give.
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "common/io/array_files.hpp"
#include "tests/io/support/files.hpp"

namespace kwb::io::test {
namespace {

const char* const kSampleData = std::getenv("KWB_SAMPLE_DATA");
const char* const kProgram = std::getenv("KWB_KNN_PROGRAM");

bool has_samples() {
  return kSampleData != nullptr && kProgram != nullptr &&
         std::filesystem::exists(std::filesystem::path(kSampleData) / "clouds.tsv");
}

}  // namespace

TEST_CASE("sample clouds give their figures" * doctest::skip(!has_samples())) {
  const std::filesystem::path data(kSampleData);
  std::ifstream table(data / "clouds.tsv");
  std::string row;
  std::getline(table, row);
  REQUIRE(row.starts_with("file\tpoints\tnon_finite\tmean_of_mean_dist2"));
  while (std::getline(table, row)) {
    std::string name;
    std::size_t points = 0;
    std::size_t non_finite = 0;
    double mean = 0;
    std::istringstream(row) >> name >> points >> non_finite >> mean;
    INFO(name);
    const TempFolder out;
    REQUIRE(in_child_process([&] {
              return execl(kProgram, kProgram, "run", (data / "clouds" / name).c_str(), "-o",
                           out.path().c_str(), nullptr);
            }) == 0);
    std::vector<double> values = values_as<double>(read_array(out.path(), "mean_dist2"), name);
    CHECK(values.size() == points);
    CHECK(std::erase_if(values, [](double value) { return std::isnan(value); }) == non_finite);
    double sum = 0;
    for (const double value : values) sum += value / static_cast<double>(values.size());
    CHECK(std::abs(sum - mean) <= 1e-5 * mean);  // the table has six digits
  }
}

}  // namespace kwb::io::test
