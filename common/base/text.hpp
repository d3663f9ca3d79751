// Numbers as people read them, whatever the locale.
#pragma once

#include <cstdint>
#include <string>

namespace kwb {

// 138766 gives "138,766".
std::string with_commas(std::uint64_t count);

// 1500000 gives "1.5 MB". Units are powers of 1,000.
std::string human_bytes(double bytes);

}  // namespace kwb
