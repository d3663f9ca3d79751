#pragma once

#include "common/io/reader.hpp"

namespace kwb::io {

// `raw` without its byte-order mark, and in UTF-8 if it was in UTF-16. Other bytes are unchanged.
Reader decode_text(Reader raw);

}  // namespace kwb::io
