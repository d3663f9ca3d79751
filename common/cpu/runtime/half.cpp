// Conversions of IEEE 754 binary16: 1 sign bit, 5 bits of exponent, 10 of fraction.
#include <cuda_fp16.h>

namespace kwb::cpu {

uint16_t to_half_bits(double value) {
  if (isnan(value)) return 0x7fff;
  const int sign = signbit(value) ? 0x8000 : 0;
  const double size = fabs(value);
  if (size >= 65520) return sign | 0x7c00;
  const int exponent = size < 0x1p-14 ? -14 : ilogb(size);
  // The leading 1 lands in the exponent's field, and so does a carry from rounding up.
  return sign | (((exponent + 14) << 10) + static_cast<int>(nearbyint(ldexp(size, 10 - exponent))));
}

float from_half_bits(uint16_t bits) {
  const unsigned sign = (bits & 0x8000U) << 16;
  const unsigned rest = (bits & 0x7fffU) << 13;
  if ((bits & 0x7c00) == 0x7c00) return __uint_as_float(sign | rest | 0x7f800000);
  return __uint_as_float(sign | rest) * 0x1p112F;
}

}  // namespace kwb::cpu
