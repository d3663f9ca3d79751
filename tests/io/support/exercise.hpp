#pragma once

#include <string_view>

namespace kwb::io::test {

// Gives `bytes` to each parser of `format`, and says whether they were a cloud. Refusals are
// expected. Any other exception is a fault: that includes running out of memory, a result larger
// than the bytes could hold, one that depends on where the reader's buffer ends, and a message that
// would put raw input on a terminal.
bool exercise_parsers(std::string_view format, std::string_view bytes);

}  // namespace kwb::io::test
