#include "common/cpu/translate/tokens.hpp"

#include <algorithm>
#include <cctype>

namespace kwb::cpu {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

std::size_t length_through(std::string_view text, std::string_view end, std::size_t from) {
  const std::size_t found = text.find(end, from);
  return found == std::string_view::npos ? text.size() : found + end.size();
}

// The length of one blank, comment or line continuation; 0 if `text` starts with none.
std::size_t space_length(std::string_view text) {
  if (text.starts_with("//")) return std::min(text.find('\n'), text.size());
  if (text.starts_with("/*")) return length_through(text, "*/", 2);
  if (text.starts_with("\\\n")) return 2;
  if (text.starts_with("\\\r\n")) return 3;
  return !text.empty() && std::isspace(static_cast<unsigned char>(text[0])) != 0 ? 1 : 0;
}

std::size_t token_length(std::string_view text) {
  if (text.starts_with("R\"")) {
    const std::string end = ")" + std::string(text.substr(2, text.find('(') - 2)) + "\"";
    return length_through(text, end, 2);
  }
  std::size_t length = 1;
  if (text[0] == '"' || text[0] == '\'') {
    while (length < text.size() && text[length] != text[0] && text[length] != '\n') {
      length += text[length] == '\\' ? 2 : 1;
    }
    return length < text.size() && text[length] == text[0] ? length + 1 : 1;
  }
  if (is_word_character(text[0])) {
    while (length < text.size() &&
           (is_word_character(text[length]) || (is_digit(text[0]) && text[length] == '\''))) {
      ++length;
    }
  }
  return length;
}

}  // namespace

bool Token::is_word() const {
  return !text.empty() && is_word_character(text[0]) && !is_digit(text[0]);
}

std::vector<Token> tokenize(std::string_view source) {
  std::vector<Token> tokens;
  int line = 1;
  int directive = 0;
  const auto take = [&](std::size_t length) {
    const std::string_view taken = source.substr(0, length);
    line += static_cast<int>(std::count(taken.begin(), taken.end(), '\n'));
    source.remove_prefix(length);
    return taken;
  };
  for (;;) {
    Token& token = tokens.emplace_back();
    while (const std::size_t length = space_length(source)) {
      if (source[0] == '\n') directive = 0;
      token.space += take(length);
    }
    if (source.empty()) return tokens;
    if (source[0] == '#' && directive == 0) directive = line;
    token.line = line;
    token.directive = directive;
    token.text = take(token_length(source));
  }
}

}  // namespace kwb::cpu
