#include "common/io/scalar.hpp"

#include <cmath>
#include <limits>

namespace kwb::io {
namespace {

constexpr int kHalfSign = 0x8000;
constexpr int kHalfInfinity = 0x7c00;
constexpr int kHalfNan = 0x7e00;
constexpr int kFractionBits = 10;
constexpr int kLeastExponent = -14;

}  // namespace

double to_double(Half half) {
  const int bits = static_cast<int>(half) & ~kHalfSign;
  const double sign = (static_cast<int>(half) & kHalfSign) != 0 ? -1 : 1;
  if (bits > kHalfInfinity) return std::nan("");
  if (bits == kHalfInfinity) return sign * std::numeric_limits<double>::infinity();
  // Subnormals share the first binade's spacing.
  const int binade = std::max((bits >> kFractionBits) - 1, 0);
  const int steps = bits - (binade << kFractionBits);
  return sign * steps * (1 << binade) * 0x1p-24;
}

Half to_half(double value) {
  if (std::isnan(value)) return static_cast<Half>(kHalfNan);
  const int sign = std::signbit(value) ? kHalfSign : 0;
  const double size = std::min(std::abs(value), 0x1p16);  // 2^16 comes out as infinity
  const int exponent = std::max(std::ilogb(size), kLeastExponent);
  const auto steps = static_cast<int>(std::nearbyint(std::ldexp(size, kFractionBits - exponent)));
  return static_cast<Half>(sign | (((exponent - kLeastExponent) << kFractionBits) + steps));
}

double load_as_double(const void* bytes, DType dtype, std::endian order) {
  return with_type(dtype, [&]<class T>(T /*zero*/) { return to_double(load<T>(bytes, order)); });
}

}  // namespace kwb::io
