#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/io/array.hpp"
#include "common/io/reader.hpp"

namespace kwb::io {

struct PlyProperty {
  std::string name;
  DType dtype;
  std::optional<DType> list_length;  // set for a list
};

struct PlyElement {
  std::string name;
  std::uint64_t count = 0;
  std::vector<PlyProperty> properties;
};

struct PlyHeader {
  bool is_text = false;
  std::endian order = std::endian::little;
  std::vector<PlyElement> elements;
};

// Leaves `reader` at the first byte of data.
PlyHeader read_ply_header(Reader& reader);

}  // namespace kwb::io
