// Headerless rows of floats that start with x, y and z: 4 in KITTI, 5 in nuScenes.
#include "common/base/text.hpp"
#include "common/io/formats.hpp"
#include "common/io/words.hpp"

namespace kwb::io {

Coordinates parse_lidar_bin(Reader& reader, std::optional<int> columns) {
  if (!columns && reader.peek(4) == "CCB2") {
    reader.fail("this is CloudCompare's own .bin format; export the cloud as PLY");
  }
  const bool is_nuscenes = lower_case(reader.name()).ends_with(".pcd.bin");
  const int floats = columns.value_or(is_nuscenes ? 5 : 4);
  if (floats < 3) reader.fail("--columns must be at least 3, for x, y and z");
  const std::string layout = std::to_string(floats) + " floats a point";

  const std::size_t stride = floats * sizeof(float);
  if (reader.remaining() % stride != 0) {
    reader.fail(with_commas(reader.remaining()) + " bytes do not divide into " + layout +
                ". The file is truncated, or needs another --columns N");
  }
  constexpr DType kFloat = dtype_of<float>();
  Coordinates points = read_records(reader, reader.remaining() / stride, stride,
                                    {{{kFloat, 0}, {kFloat, 4}, {kFloat, 8}}});
  points.notes.push_back(columns ? "Read " + layout + ", as --columns says."
                                 : "Assumed " + layout + ", as in " +
                                       (is_nuscenes ? "nuScenes" : "KITTI") +
                                       "; --columns N changes that.");
  return points;
}

}  // namespace kwb::io
