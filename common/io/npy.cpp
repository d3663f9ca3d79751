// The data of an .npy file, as an array or as points.
#include "common/io/npy.hpp"

#include <algorithm>
#include <utility>

#include "common/io/formats.hpp"
#include "common/io/memory.hpp"
#include "common/io/npy_header.hpp"
#include "common/io/scalar.hpp"

namespace kwb::io {
namespace {

// The items as the file has them, but in C order.
std::vector<std::byte> read_items(Reader& reader, const NpyHeader& header) {
  std::vector<std::byte> stored = reader.take_copy(header.items * header.item_bytes);
  if (!header.fortran_order) return stored;

  const Shape& shape = header.shape;
  Shape strides(shape.size(), header.item_bytes);
  for (std::size_t axis = 1; axis < shape.size(); ++axis) {
    strides[axis] = strides[axis - 1] * shape[axis - 1];
  }
  std::vector<std::byte> ordered;
  reserve(ordered, stored.size(), reader.name());
  Shape index(shape.size());
  const std::byte* item = stored.data();
  while (ordered.size() < stored.size()) {
    ordered.insert(ordered.end(), item, item + header.item_bytes);
    // An odometer whose last axis turns fastest.
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      if (++index[axis] < shape[axis]) {
        item += strides[axis];
        break;
      }
      item -= strides[axis] * (shape[axis] - 1);
      index[axis] = 0;
    }
  }
  return ordered;
}

XyzFields first_columns(const Reader& reader, const NpyHeader& header) {
  const Shape& shape = header.shape;
  if (shape.size() < 2 || shape.back() < 3) {
    reader.fail("points need the shape [N,3], but the array has " + to_string(shape));
  }
  if (shape.size() == 2 && shape[0] == 3 && shape[1] > 3) {
    reader.fail("the shape " + to_string(shape) +
                " is ambiguous: points could be its rows or its columns. Save it as [N,3]");
  }
  XyzFields fields;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    fields[axis] = header.fields[0];
    fields[axis].offset = axis * header.item_bytes;
  }
  return fields;
}

XyzFields named_fields(const Reader& reader, const NpyHeader& header) {
  const auto places = find_xyz(reader, header.names);
  XyzFields fields;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    fields[axis] = header.fields[places[axis]];
    if (!is_number(fields[axis].dtype)) {
      reader.fail("the field " + header.names[places[axis]] + " is not one number");
    }
  }
  return fields;
}

}  // namespace

Array parse_npy(Reader& reader) {
  const NpyHeader header = read_npy_header(reader);
  if (!header.names.empty()) reader.fail("the array has named fields; save a plain array instead");
  const Field field = header.fields[0];
  Array array{field.dtype, header.shape, read_items(reader, header)};
  if (field.order == std::endian::big) {
    for (std::size_t at = 0; at < array.data.size(); at += field.dtype.bytes) {
      std::reverse(array.data.data() + at, array.data.data() + at + field.dtype.bytes);
    }
  }
  return array;
}

Coordinates parse_npy_cloud(Reader& reader) {
  const NpyHeader header = read_npy_header(reader);
  if (header.shape == Shape{0}) return {};
  const bool is_plain = header.names.empty();
  const XyzFields fields = is_plain ? first_columns(reader, header) : named_fields(reader, header);
  if (header.items == 0) return {};
  const std::size_t columns = is_plain ? header.shape.back() : 1;
  const std::uint64_t count = header.items / columns;
  const std::size_t stride = columns * header.item_bytes;
  check_point_count(reader, count);

  Coordinates points;
  if (header.fortran_order) {
    const std::vector<std::byte> items = read_items(reader, header);
    Reader ordered = Reader::of_memory(reader.name(),
                                       {reinterpret_cast<const char*>(items.data()), items.size()});
    points = read_records(ordered, count, stride, fields);
  } else {
    points = read_records(reader, count, stride, fields);
  }
  if (columns > 3) {
    points.notes.push_back("Took x, y and z from the first 3 of " + std::to_string(columns) +
                           " columns.");
  }
  note_unread_bytes(reader, points);
  return points;
}

}  // namespace kwb::io
