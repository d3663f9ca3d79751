// ASPRS LAS 1.0 to 1.4. Every point format starts with x, y and z as scaled 32-bit integers.
#include <cmath>

#include "common/base/text.hpp"
#include "common/io/formats.hpp"
#include "common/io/scalar.hpp"

namespace kwb::io {
namespace {

// Places in the public header block.
constexpr std::size_t kVersionAt = 24;
constexpr std::size_t kDataOffsetAt = 96;
constexpr std::size_t kFormatAt = 104;
constexpr std::size_t kRecordBytesAt = 105;
constexpr std::size_t kCount32At = 107;
constexpr std::size_t kScalesAt = 131;
constexpr std::size_t kOffsetsAt = 155;
constexpr std::size_t kHeaderBytes = 227;
constexpr std::size_t kCount64At = 247;  // from version 1.4

constexpr int kCompressedFlags = 0xc0;
constexpr std::size_t kShortestRecord = 20;

}  // namespace

void refuse_laz(const Reader& reader) {
  reader.fail(
      "this is LAZ, compressed LAS, which is not read. Convert it with "
      "`laszip -i in.laz -o out.las` or `pdal translate in.laz out.las`");
}

Coordinates parse_las(Reader& reader) {
  if (reader.peek(4) != "LASF") reader.fail("this is not a LAS file: it does not start with LASF");
  const std::string header(reader.take(kHeaderBytes));
  if ((load<std::uint8_t>(&header[kFormatAt]) & kCompressedFlags) != 0) {
    refuse_laz(reader);
  }
  if (header[kVersionAt] != 1) reader.fail("only LAS versions 1.x are read");

  std::uint64_t count = load<std::uint32_t>(&header[kCount32At]);
  const bool has_long_count = header[kVersionAt + 1] >= 4;
  if (has_long_count) {
    reader.skip(kCount64At - kHeaderBytes);
    const auto long_count = load<std::uint64_t>(reader.take(8).data());
    if (count != 0 && long_count != 0 && count != long_count) {
      reader.fail("the header's two point counts differ: " + with_commas(count) + " and " +
                  with_commas(long_count));
    }
    count = std::max(count, long_count);
  }

  const std::size_t data_offset = load<std::uint32_t>(&header[kDataOffsetAt]);
  const std::size_t stride = load<std::uint16_t>(&header[kRecordBytesAt]);
  if (data_offset < reader.position()) reader.fail("the header puts the points inside itself");
  if (stride < kShortestRecord) reader.fail("the header's record length is below LAS's 20 bytes");
  const auto scale = load<Xyz>(&header[kScalesAt]);
  const auto offset = load<Xyz>(&header[kOffsetsAt]);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double reach = std::abs(scale[axis]) * 0x1p31 + std::abs(offset[axis]);
    if (count > 0 && (scale[axis] == 0 || !std::isfinite(reach))) {
      reader.fail("the header's scales and offsets must be finite, and the scales not 0");
    }
  }
  reader.skip(data_offset - reader.position());

  constexpr DType kInt = dtype_of<std::int32_t>();
  Coordinates points = read_records(reader, count, stride, {{{kInt, 0}, {kInt, 4}, {kInt, 8}}});
  for (Xyz& point : points.doubles) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      point[axis] = point[axis] * scale[axis] + offset[axis];
    }
  }
  note_unread_bytes(reader, points);
  return points;
}

}  // namespace kwb::io
