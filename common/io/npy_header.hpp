#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/io/array.hpp"
#include "common/io/coordinates.hpp"
#include "common/io/reader.hpp"

namespace kwb::io {

struct NpyHeader {
  std::vector<Field> fields;       // one, unless the array has named fields
  std::vector<std::string> names;  // of the fields; empty for a plain array
  std::size_t item_bytes = 0;
  bool fortran_order = false;
  Shape shape;
  std::uint64_t items = 0;
};

// Leaves `reader` at the data, and has checked that there is room for all of it.
NpyHeader read_npy_header(Reader& reader);

// What comes before `array`'s data in an .npy file.
std::string npy_header_for(const Array& array);

}  // namespace kwb::io
