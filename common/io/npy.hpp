#pragma once

#include "common/io/array.hpp"
#include "common/io/reader.hpp"

namespace kwb::io {

Array parse_npy(Reader& reader);

}  // namespace kwb::io
