#include "common/harness/verdict.hpp"

#include <cmath>
#include <limits>

namespace kwb {

bool within(float value, double expected, double bound) {
  if (std::isnan(value) || std::isnan(expected)) return std::isnan(value) && std::isnan(expected);
  if (std::isinf(value)) {
    const double towards_value = value > 0 ? expected : -expected;
    return towards_value + bound > std::numeric_limits<float>::max();
  }
  return std::isfinite(expected) && std::abs(value - expected) <= bound;
}

}  // namespace kwb
