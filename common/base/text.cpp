#include "common/base/text.hpp"

#include <array>
#include <charconv>

namespace kwb {

std::string with_commas(std::uint64_t count) {
  std::string text = std::to_string(count);
  for (std::size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string human_bytes(double bytes) {
  constexpr std::array kUnits{" B", " kB", " MB", " GB", " TB", " PB", " EB"};
  std::size_t unit = 0;
  for (; bytes >= 999.95 && unit + 1 < kUnits.size(); ++unit) bytes /= 1000;
  std::array<char, 320> digits{};  // holds any double
  char* end = std::to_chars(digits.data(), digits.data() + digits.size(), bytes,
                            std::chars_format::fixed, unit == 0 ? 0 : 1)
                  .ptr;
  return std::string(digits.data(), end) + kUnits[unit];
}

}  // namespace kwb
