// Words and numbers in a line of text. Nothing here depends on the locale.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kwb::io {

constexpr bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }
constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

// Replaces `words` with the pieces of `line` between blanks.
void split_words(std::string_view line, std::vector<std::string_view>& words);

// The whole of `word` as a number, or nothing. NaN and infinity count as numbers.
std::optional<double> parse_number(std::string_view word, char decimal_mark = '.');
std::optional<std::uint64_t> parse_count(std::string_view word);

// Text from a file, made short and safe to print, in quotes.
std::string excerpt(std::string_view text);

}  // namespace kwb::io
