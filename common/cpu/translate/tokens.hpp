// Just enough of a C++ lexer to rewrite CUDA's syntax and leave everything else as it is.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kwb::cpu {

struct Token {
  std::string space;  // the white space and comments before it
  std::string text;   // a word, a literal, or one character of punctuation
  int line = 0;
  int directive = 0;  // the line on which its preprocessor directive starts, or 0

  [[nodiscard]] bool is_word() const;
};

// The last token has no text. Joining all spaces and texts gives `source` again.
std::vector<Token> tokenize(std::string_view source);

}  // namespace kwb::cpu
