// Turns the parts of CUDA that no macro can reach into C++. Every token stays on its line.
#pragma once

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
  bool has_shared = false;
  bool has_volatile = false;
  bool has_volatile_shared = false;
  bool has_fence = false;

  // Beside a __threadfence(), `volatile` most likely speaks to other blocks, not to other lanes.
  [[nodiscard]] bool needs_lockstep() const {
    return has_volatile_shared || (has_shared && has_volatile && !has_fence);
  }
};

// Rewrites launches and declarations in place, and adds what it meets to `features`.
void rewrite(std::vector<Token>& tokens, Features& features);

}  // namespace kwb::cpu
