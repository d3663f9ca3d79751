#include "common/io/words.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <limits>

namespace kwb::io {
namespace {

// Microsoft's C library printed 1.#QNAN, -1.#IND00 and 1.#INF, and such files are still about.
std::optional<double> parse_windows_non_finite(std::string_view word) {
  const double sign = word.starts_with('-') ? -1 : 1;
  if (sign < 0) word.remove_prefix(1);
  if (word.starts_with("1.#INF")) return sign * std::numeric_limits<double>::infinity();
  if (word.starts_with("1.#QNAN") || word.starts_with("1.#IND")) return std::nan("");
  return std::nullopt;
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

void split_words(std::string_view line, std::vector<std::string_view>& words) {
  words.clear();
  for (std::size_t at = 0; at < line.size(); ++at) {
    const std::size_t start = at;
    while (at < line.size() && !is_blank(line[at])) ++at;
    if (at > start) words.emplace_back(line.data() + start, at - start);
  }
}

std::optional<double> parse_number(std::string_view word, char decimal_mark) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  const char* const last = word.data() + word.size();
  const fast_float::parse_options options(fast_float::chars_format::general, decimal_mark);
  double value = 0;
  const auto [end, error] = fast_float::from_chars_advanced(word.data(), last, value, options);
  // Out of range gives 0 or infinity; only some versions of fast_float also report it.
  if (end == last && error != std::errc::invalid_argument) return value;
  return parse_windows_non_finite(word);
}

std::optional<std::uint64_t> parse_count(std::string_view word) {
  const char* const last = word.data() + word.size();
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(word.data(), last, count);
  if (error != std::errc() || end != last) return std::nullopt;
  return count;
}

bool next_row(Reader& reader, std::vector<std::string_view>& words) {
  while (const auto line = reader.line()) {
    split_words(*line, words);
    // DOS ends a file with 0x1a.
    if (!words.empty() && words[0] != "#" && words[0] != "comment" && words[0] != "\x1a")
      return true;
  }
  return false;
}

double number_in_row(const Reader& reader, std::string_view word) {
  if (const auto value = parse_number(word)) return *value;
  // From an exporter that prints in its user's locale.
  if (const auto value = parse_number(word, ',')) return *value;
  reader.fail_at_line(excerpt(word) + " is not a number");
}

std::string printable(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  std::string shown;
  for (const char letter : text.substr(0, kLongest)) {
    if (is_blank(letter)) {
      shown += ' ';
    } else {
      shown += letter >= ' ' && letter <= '~' ? letter : '?';
    }
  }
  return text.size() > kLongest ? shown + "..." : shown;
}

std::string excerpt(std::string_view text) { return fmt::format("\"{}\"", printable(text)); }

}  // namespace kwb::io
