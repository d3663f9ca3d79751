// Turns the parts of CUDA that no macro can reach into C++. Every token stays on its line.
#pragma once

#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/cpu/translate/tokens.hpp"

namespace kwb::cpu {

struct SyntaxError : std::runtime_error {
  SyntaxError(int line, const std::string& message) : std::runtime_error(message), line(line) {}
  int line;
};

// What decides whether a program may rely on lanes that move in lockstep.
struct Features {
  std::set<std::string> shared_names;
  std::set<std::string> beside_volatile;  // the words that follow `volatile` in its statement
  bool volatile_shared = false;
  bool other_volatile = false;
  bool fence = false;

  [[nodiscard]] bool needs_lockstep() const;
};

// Rewrites launches and declarations in place, and adds what it meets to `features`.
void rewrite(std::vector<Token>& tokens, Features& features);

}  // namespace kwb::cpu
