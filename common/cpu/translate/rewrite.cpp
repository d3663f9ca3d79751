#include "common/cpu/translate/rewrite.hpp"

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace kwb::cpu {
namespace {

class Rewriter {
 public:
  Rewriter(std::vector<Token>& tokens, Features& features)
      : in_(tokens), out_(tokens), features_(features) {}

  void run() {
    for (int at = 0; at < size(); ++at) {
      if (spells(at, "<<<") && !is(at - 1, {"operator"})) rewrite_launch(at);
      if (is(at, {"__launch_bounds__"}) && in_[at].directive == 0) check_bounds(at);
      if (is(at, {"__threadfence"})) features_.fence = true;
      if (is(at, {"__shared__"}) && !names_macro(at)) rewrite_shared(at);
      if (is(at, {"__noinline__"}) && !is(at - 1, {"("}) && !names_macro(at)) {
        out_[at].text = "__attribute__((noinline))";  // the C++ library uses the word too
      }
      if (is(at, {"__global__", "__device__", "__constant__", "__managed__"})) {
        rewrite_device_declaration(at);
      }
    }
    for (int at = 0; at < size(); ++at) {
      if (is(at, {"volatile"}) && !is(at - 1, {"asm", "__asm__"})) classify_volatile(at);
    }
  }

 private:
  [[nodiscard]] int size() const { return static_cast<int>(in_.size()); }

  [[nodiscard]] bool is(int at, std::initializer_list<std::string_view> texts) const {
    return at >= 0 && at < size() && std::ranges::find(texts, in_[at].text) != texts.end();
  }

  [[nodiscard]] bool spells(int at, std::string_view punctuation) const {
    for (std::size_t i = 0; i < punctuation.size(); ++i) {
      if (!is(at + static_cast<int>(i), {punctuation.substr(i, 1)})) return false;
    }
    return true;
  }

  // On one line.
  [[nodiscard]] std::string joined(int begin, int end) const {
    std::string text;
    for (int at = begin; at < end; ++at) {
      text += (at > begin && !in_[at].space.empty() ? " " : "") + in_[at].text;
    }
    return text;
  }

  [[nodiscard]] bool names_macro(int at) const {
    return in_[at].directive != 0 && is(at - 1, {"define", "undef", "ifdef", "ifndef"});
  }

  // The bracket that pairs with the one at `at`, searching forwards (1) or backwards (-1).
  [[nodiscard]] int partner(int at, int step) const {
    const bool angle = is(at, {"<", ">"});
    int depth = 0;
    for (int next = at; next >= 0 && next < size(); next += step) {
      if (angle && is(next, {step > 0 ? "(" : ")"})) {
        next = partner(next, step);
      } else if (angle ? is(next, {"<"}) : is(next, {"(", "[", "{"})) {
        ++depth;
      } else if (angle ? is(next, {">"}) : is(next, {")", "]", "}"})) {
        --depth;
      }
      if (depth == 0) return next;
    }
    throw SyntaxError(in_[at].line, "this `" + in_[at].text + "` has no partner");
  }

  // Where the expression that ends at `last` starts: a::b<T>, table[i], (*pointer), x.y, a##b.
  [[nodiscard]] int kernel_start(int last) const {
    if (is(last, {">", "]"})) return kernel_start(partner(last, -1) - 1);
    if (is(last, {")"})) {
      const int open = partner(last, -1);
      return is_name(open - 1) || is(open - 1, {">"}) ? kernel_start(open - 1) : open;
    }
    if (!is_name(last)) throw SyntaxError(in_[last + 1].line, "no kernel before `<<<`");
    if (is(last - 1, {"template"})) --last;
    if (spells(last - 2, "::")) {
      return is_name(last - 3) || is(last - 3, {">"}) ? kernel_start(last - 3) : last - 2;
    }
    if (spells(last - 2, "->") || spells(last - 2, "##")) return kernel_start(last - 3);
    return is(last - 1, {"."}) ? kernel_start(last - 2) : last;
  }

  [[nodiscard]] bool is_name(int at) const {
    return at >= 0 && in_[at].is_word() && !is(at, {"else", "do", "return"}) &&
           in_[at].directive == in_[at + 1].directive;
  }

  // `kernel<<<grid, block>>>(arguments)` becomes `KWB_CPU_LAUNCH((grid, block),
  // kernel)(arguments)`.
  void rewrite_launch(int open) {
    int close = open + 3;
    while (!spells(close, ">>>(")) {
      if (close >= size() || is(close, {";"})) {
        throw SyntaxError(in_[open].line, "`<<<` needs `>>>` and a list of arguments");
      }
      close = (is(close, {"(", "[", "{"}) ? partner(close, 1) : close) + 1;
    }
    const int start = kernel_start(open - 1);
    for (int at = start; at < open; ++at) out_[at].text.clear();
    for (const int at : {open + 1, open + 2, close + 1, close + 2}) out_[at].text.clear();
    out_[open].text = "KWB_CPU_LAUNCH((";
    out_[close].text = "), " + joined(start, open) + ")";
  }

  // `__shared__ float tile[32];` becomes a typedef, and a reference into the block's memory.
  void rewrite_shared(int keyword) {
    int at = keyword;
    while (is(at - 1, {"extern", "static", "volatile", "__device__"})) --at;
    bool dynamic = false;
    int name = -1;
    std::string references;
    for (;; ++at) {
      if (at >= size() || is(at, {"="}) ||
          (in_[keyword].directive != 0 && in_[at].directive != in_[keyword].directive)) {
        throw SyntaxError(in_[keyword].line,
                          "the CPU backend needs `__shared__` in a whole declaration, up to its "
                          "`;` and with no initialiser");
      }
      if (is(at, {"extern", "static"})) {
        dynamic = dynamic || is(at, {"extern"});
        out_[at].text.clear();
      } else if (is(at, {"alignas", "__align__", "__attribute__"})) {
        // Every shared array starts at bank 0, which satisfies any alignment.
        for (const int end = partner(at + 1, 1); at < end; ++at) out_[at].text.clear();
        out_[at].text.clear();
      } else if (is(at, {"[", "{", "<"}) || (is(at, {"("}) && is(at - 1, {"decltype"}))) {
        at = partner(at, 1);
      } else if (is(at, {",", ";"}) && name >= 0) {
        features_.shared_names.insert(in_[name].text);
        out_[name].text = "kwb_shared_" + in_[name].text;
        references += (dynamic ? " KWB_CPU_DYNAMIC_SHARED(" : " KWB_CPU_SHARED(") + in_[name].text;
        references += ");";
        if (is(at, {";"})) break;
      } else if (is(at, {"volatile"})) {
        features_.volatile_shared = true;
      } else if (in_[at].is_word()) {
        name = at;
      }
    }
    out_[keyword].text = "typedef /* NOLINT */";
    out_[at].text += references;
  }

  // Registers variables with the runtime, and marks the `return;` statements of functions.
  void rewrite_device_declaration(int keyword) {
    if (in_[keyword].directive != 0 || keyword < declaration_end_) return;
    int at = keyword;
    while (is(at - 1, {"extern", "static", "const", "constexpr", "volatile", "__shared__"})) --at;
    bool plain = !is(at - 1, {">"});  // no template
    bool constant = false;
    bool initialiser = false;
    int name = -1;
    std::string registrations;
    for (; at < size() && !is(at, {")", "}"}); ++at) {
      if (is(at, {"alignas", "__align__", "__attribute__", "__launch_bounds__"})) {
        at = partner(at + 1, 1);
      } else if (!initialiser && is(at, {"(", "operator"})) {
        return mark_returns(at);
      } else if (is(at, {"(", "[", "{"}) || (!initialiser && is(at, {"<"}))) {
        at = partner(at, 1);
      } else if (is(at, {",", ";"}) && name >= 0) {
        registrations +=
            " KWB_CPU_VARIABLE(" + in_[name].text + (constant ? ", true);" : ", false);");
        initialiser = false;
        if (is(at, {";"})) break;
      } else if (is(at, {"="})) {
        initialiser = true;
      } else if (is(at, {"extern", "__shared__", ":"}) && !spells(at, "::") &&
                 !spells(at - 1, "::")) {
        plain = false;
      } else if (!initialiser && in_[at].is_word()) {
        constant = constant || is(at, {"__constant__"});
        plain = plain && !is(at, {"constexpr"});
        name = at;
      }
    }
    if (!plain || !is(at, {";"}) || is(keyword - 1, {"]"})) return;
    out_[keyword].text += " __attribute__((aligned(256)))";  // as cudaMalloc's arrays are
    out_[at].text += registrations;
    declaration_end_ = at;
  }

  void check_bounds(int keyword) {
    const int close = partner(keyword + 1, 1);
    int body = close;
    for (; body < size() && !is(body, {"{", ";"}); ++body) {
      if (in_[body].directive != 0) return;  // the bounds may be conditional
    }
    if (!is(body, {"{"})) return;
    out_[body].text += " ::kwb::cpu::check_launch_bounds" + joined(keyword + 1, close + 1) + ";";
  }

  void mark_returns(int at) {
    while (at < size() && !is(at, {"{", ";"})) ++at;
    // Counted here, as the branches of an #if may leave braces without partners.
    for (int depth = 0; at < size(); ++at) {
      depth += is(at, {"{"}) ? 1 : is(at, {"}"}) ? -1 : 0;
      if (depth == 0) return;
      if (is(at, {"return"}) && is(at + 1, {";"})) out_[at].text = "KWB_CPU_RETURN";
    }
  }

  void classify_volatile(int keyword) {
    int start = keyword;
    while (start > 0 && !is(start - 1, {";", "{", "}"})) --start;
    bool in_kernel_heading = false;
    int at = start;
    for (; at < size() && !is(at, {";", "{"}); ++at) {
      in_kernel_heading = in_kernel_heading || is(at, {"__global__"});
      if (at > keyword && in_[at].is_word()) features_.beside_volatile.insert(in_[at].text);
    }
    // A kernel's own parameters cannot point to shared memory.
    features_.other_volatile = features_.other_volatile || !in_kernel_heading;
  }

  int declaration_end_ = 0;
  const std::vector<Token> in_;
  std::vector<Token>& out_;
  Features& features_;
};

}  // namespace

bool Features::needs_lockstep() const {
  const auto is_shared = [&](const std::string& word) { return shared_names.contains(word); };
  if (volatile_shared || std::ranges::any_of(beside_volatile, is_shared)) return true;
  // Beside a __threadfence(), any other `volatile` most likely speaks to other blocks.
  return other_volatile && !shared_names.empty() && !fence;
}

void rewrite(std::vector<Token>& tokens, Features& features) { Rewriter(tokens, features).run(); }

}  // namespace kwb::cpu
