#pragma once

#include <cstddef>
#include <string>

namespace kwb {

// What a check of one result found.
struct Verdict {
  std::size_t checked = 0;
  std::size_t wrong = 0;
  std::string first_fault;

  [[nodiscard]] bool passed() const { return wrong == 0; }

  // Counts one answer. `describe()` is called for the first wrong one alone.
  template <class Describe>
  void expect(bool right, Describe describe) {
    ++checked;
    if (!right && wrong++ == 0) first_fault = describe();
  }

  // A fault of the result as a whole.
  void fail(const std::string& fault) {
    if (wrong++ == 0) first_fault = fault;
  }
};

// Whether `value` is within `bound` of `expected`. NaN matches NaN and nothing else. An expected
// value beyond the range of float matches the infinity that it rounds to.
bool within(float value, double expected, double bound);

}  // namespace kwb
