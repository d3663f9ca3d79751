#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/io/array.hpp"
#include "common/io/reader.hpp"

namespace kwb::io {

struct PcdField {
  std::string name;
  DType dtype;
  std::size_t count = 1;  // values a point
};

struct PcdHeader {
  enum class Data : std::uint8_t { kText, kBinary, kCompressed };

  std::vector<PcdField> fields;
  std::uint64_t points = 0;
  Data data = Data::kText;
};

// Leaves `reader` at the first byte of data.
PcdHeader read_pcd_header(Reader& reader);

}  // namespace kwb::io
