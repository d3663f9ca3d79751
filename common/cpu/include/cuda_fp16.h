// Half precision. Arithmetic goes through float or double and is rounded once.
#pragma once

#include "cuda_runtime.h"

namespace kwb::cpu {
uint16_t to_half_bits(double value);
float from_half_bits(uint16_t bits);
}  // namespace kwb::cpu

struct __half {
  __half() = default;
  template <class Number>
  requires std::is_arithmetic_v<Number> __half(Number value)
      : bits(kwb::cpu::to_half_bits(static_cast<double>(value))) {}
  [[gnu::always_inline]] operator float() const { return kwb::cpu::from_half_bits(bits); }

  uint16_t bits;
};

struct alignas(4) __half2 {
  __half x, y;
};

using half = __half;
using half2 = __half2;

KWB_CPU_INLINE float __half2float(__half h) { return h; }
KWB_CPU_INLINE __half __float2half(float x) { return x; }
KWB_CPU_INLINE __half __float2half_rn(float x) { return x; }
inline __half __double2half(double x) { return x; }
inline __half __int2half_rn(int x) { return x; }
inline unsigned short __half_as_ushort(__half h) { return h.bits; }
inline short __half_as_short(__half h) { return static_cast<short>(h.bits); }
inline __half __ushort_as_half(unsigned short bits) { return __builtin_bit_cast(__half, bits); }
inline __half __short_as_half(short bits) { return __builtin_bit_cast(__half, bits); }

KWB_CPU_INLINE float2 __half22float2(__half2 h) { return {h.x, h.y}; }
inline __half2 __float22half2_rn(float2 v) { return {v.x, v.y}; }
inline __half2 __floats2half2_rn(float x, float y) { return {x, y}; }
inline __half2 __float2half2_rn(float x) { return {x, x}; }
inline __half2 __halves2half2(__half x, __half y) { return {x, y}; }
inline __half2 make_half2(__half x, __half y) { return {x, y}; }
inline __half2 __half2half2(__half x) { return {x, x}; }
inline __half __low2half(__half2 h) { return h.x; }
inline __half __high2half(__half2 h) { return h.y; }
inline float __low2float(__half2 h) { return h.x; }
inline float __high2float(__half2 h) { return h.y; }

#define KWB_CPU_HALF(name, op)                                                          \
  inline __half name(__half a, __half b) { return float{a} op float{b}; }               \
  inline __half operator op(__half a, __half b) { return name(a, b); }                  \
  inline __half2 operator op(__half2 a, __half2 b) { return {a.x op b.x, a.y op b.y}; } \
  inline __half2 name##2(__half2 a, __half2 b) { return a op b; }                       \
  KWB_CPU_INLINE __half& operator op##=(__half& a, __half b) { return a = a op b; }     \
  KWB_CPU_INLINE __half2& operator op##=(__half2& a, __half2 b) { return a = a op b; }
KWB_CPU_HALF(__hadd, +)
KWB_CPU_HALF(__hsub, -)
KWB_CPU_HALF(__hmul, *)
KWB_CPU_HALF(__hdiv, /)
#undef KWB_CPU_HALF

inline __half __hfma(__half a, __half b, __half c) { return double{a} * float{b} + float{c}; }
inline __half2 __hfma2(__half2 a, __half2 b, __half2 c) {
  return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}
inline __half __hneg(__half a) { return -float{a}; }
inline __half __habs(__half a) { return fabsf(a); }
inline __half __hmax(__half a, __half b) { return fmaxf(a, b); }
inline __half __hmin(__half a, __half b) { return fminf(a, b); }
inline bool __hisnan(__half a) { return isnan(float{a}); }

KWB_CPU_SHUFFLES(__half)
KWB_CPU_SHUFFLES(__half2)

__half atomicAdd(__half* address, __half value);
__half2 atomicAdd(__half2* address, __half2 value);
