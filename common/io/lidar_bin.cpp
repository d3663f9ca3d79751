// Headerless rows of floats that start with x, y and z: 4 in KITTI, 5 in nuScenes.
#include <algorithm>
#include <cmath>

#include "common/base/text.hpp"
#include "common/io/formats.hpp"
#include "common/io/scalar.hpp"
#include "common/io/words.hpp"

namespace kwb::io {
namespace {

// The mean difference between floats that lie `columns` apart. It is least for the true number of
// columns, which compares x with x and red with red.
double mean_step(std::string_view bytes, int columns) {
  const std::size_t stride = columns * sizeof(float);
  double sum = 0;
  double steps = 0;
  for (std::size_t at = stride; at + sizeof(float) <= bytes.size(); at += sizeof(float)) {
    const double step = double{load<float>(&bytes[at])} - load<float>(&bytes[at - stride]);
    if (!std::isfinite(step)) continue;
    sum += std::abs(step);
    ++steps;
  }
  return sum / std::max(steps, 1.0);
}

// A number of columns that suits the file's values clearly better than `assumed`.
std::optional<int> likelier_columns(Reader& reader, int assumed) {
  constexpr std::size_t kFewestBytes = 2'000;  // fewer values fall into a pattern by chance
  constexpr std::size_t kSampleBytes = 65'536;
  constexpr int kMostColumns = 9;
  constexpr double kClearlyLess = 2.0 / 3;
  const std::string_view sample = reader.peek(kSampleBytes);
  if (sample.size() < kFewestBytes) return std::nullopt;

  std::optional<int> likelier;
  double step_to_beat = kClearlyLess * mean_step(sample, assumed);
  for (int columns = 3; columns <= kMostColumns; ++columns) {
    // A multiple says nothing: where lasers fire in turn, every second point is the nearer one.
    if (columns % likelier.value_or(assumed) == 0) continue;
    if (reader.remaining() % (columns * sizeof(float)) != 0) continue;
    const double step = mean_step(sample, columns);
    if (step < step_to_beat) {
      likelier = columns;
      step_to_beat = step;
    }
  }
  return likelier;
}

std::string floats_a_point(int columns) { return std::to_string(columns) + " floats a point"; }

}  // namespace

Coordinates parse_lidar_bin(Reader& reader, std::optional<int> columns) {
  if (!columns && reader.peek(4) == "CCB2") {
    reader.fail("this is CloudCompare's own .bin format; export the cloud as PLY");
  }
  const bool is_nuscenes = lower_case(reader.name()).ends_with(".pcd.bin");
  const int floats = columns.value_or(is_nuscenes ? 5 : 4);
  if (floats < 3) reader.fail("--columns must be at least 3, for x, y and z");
  const std::string layout = floats_a_point(floats);

  std::string advice;
  if (const auto likelier = columns ? std::nullopt : likelier_columns(reader, floats)) {
    advice = "The values look like " + floats_a_point(*likelier) + ": try --columns " +
             std::to_string(*likelier);
  }
  const std::size_t stride = floats * sizeof(float);
  if (reader.remaining() % stride != 0) {
    reader.fail(with_commas(reader.remaining()) + " bytes do not divide into " + layout +
                ". The file is truncated, or needs another --columns N" +
                (advice.empty() ? "" : ". " + advice));
  }
  constexpr DType kFloat = dtype_of<float>();
  Coordinates points = read_records(reader, reader.remaining() / stride, stride,
                                    {{{kFloat, 0}, {kFloat, 4}, {kFloat, 8}}});
  points.notes.push_back(columns ? "Read " + layout + ", as --columns says."
                                 : "Assumed " + layout + ", as in " +
                                       (is_nuscenes ? "nuScenes" : "KITTI") +
                                       "; --columns N changes that.");
  if (!advice.empty()) points.notes.push_back(advice + ".");
  return points;
}

}  // namespace kwb::io
