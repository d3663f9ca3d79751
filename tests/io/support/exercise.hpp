#pragma once

#include <string_view>

namespace kwb::io::test {

// Gives `bytes` to each parser of `format`, and says whether they were a cloud. Refusals are
// expected. Any other exception is a fault: that includes running out of memory, and a result
// larger than the bytes could hold.
bool exercise_parsers(std::string_view format, std::string_view bytes);

}  // namespace kwb::io::test
