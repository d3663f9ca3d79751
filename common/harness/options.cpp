#include "common/harness/options.hpp"

#include <algorithm>
#include <charconv>
#include <string_view>

#include "common/base/error.hpp"

namespace kwb {
namespace {

template <class T>
std::optional<T> parse(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

[[noreturn]] void refuse(const std::string& flag, const std::string& wanted,
                         const std::string& given) {
  throw InputError(flag + " takes " + wanted + ", not '" + given + "'.");
}

std::string describe_integers(char separator, std::size_t count, int least, int most) {
  const std::string range = " from " + std::to_string(least) + " to " + std::to_string(most);
  if (count == 1) return "a whole number" + range;
  return (count == 0 ? "" : std::to_string(count) + " ") + "whole numbers" + range +
         ", joined by '" + separator + "'";
}

}  // namespace

std::optional<std::string> Options::text(const std::string& flag) const {
  const auto found = values_.find(flag);
  if (found == values_.end()) return std::nullopt;
  return found->second;
}

std::optional<double> Options::number(const std::string& flag) const {
  const auto given = text(flag);
  if (!given) return std::nullopt;
  const auto value = parse<double>(*given);
  if (!value) refuse(flag, "a number", *given);
  return value;
}

std::optional<int> Options::integer(const std::string& flag, int least, int most) const {
  const auto values = integers(flag, ',', 1, least, most);
  if (!values) return std::nullopt;
  return values->front();
}

std::optional<std::vector<int>> Options::integers(const std::string& flag, char separator,
                                                  std::size_t count, int least, int most) const {
  const auto given = text(flag);
  if (!given) return std::nullopt;
  std::vector<int> values;
  bool valid = true;
  for (std::size_t begin = 0; begin <= given->size();) {
    const std::size_t end = std::min(given->find(separator, begin), given->size());
    const auto value = parse<int>(std::string_view(*given).substr(begin, end - begin));
    valid = valid && value && *value >= least && *value <= most;
    values.push_back(value.value_or(0));
    begin = end + 1;
  }
  if (!valid || (count != 0 && values.size() != count)) {
    refuse(flag, describe_integers(separator, count, least, most), *given);
  }
  return values;
}

}  // namespace kwb
