// Integer intrinsics.
#pragma once

#include <stdint.h>

#include "vectors.h"

KWB_CPU_INLINE int __popc(unsigned x) { return __builtin_popcount(x); }
KWB_CPU_INLINE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
KWB_CPU_INLINE int __ffs(int x) { return __builtin_ffs(x); }
KWB_CPU_INLINE int __ffsll(long long x) { return __builtin_ffsll(x); }
KWB_CPU_INLINE int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
KWB_CPU_INLINE int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }

inline unsigned long long __brevll(unsigned long long x) {
  x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
  x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
  x = (x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f);
  return __builtin_bswap64(x);
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }

// The position of the nth set bit, counting up from `base`, or down for a negative `offset`.
inline unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return (mask >> base & 1) != 0 ? base : ~0U;
  const int step = offset > 0 ? 1 : -1;
  for (unsigned bit = base; bit < 32; bit += step) {
    if ((mask >> bit & 1) != 0 && (offset -= step) == 0) return bit;
  }
  return ~0U;
}

inline unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
  const uint64_t bytes = uint64_t{y} << 32 | x;
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= (bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return (uint64_t{high} << 32 | low) << (shift < 32 ? shift : 32) >> 32;
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return (uint64_t{high} << 32 | low) >> (shift < 32 ? shift : 32);
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_lc(low, high, shift & 31);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift & 31);
}

inline int __mulhi(int a, int b) { return int64_t{a} * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return uint64_t{a} * b >> 32; }
inline long long __mul64hi(long long a, long long b) { return __int128_t{a} * b >> 64; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return __uint128_t{a} * b >> 64;
}
inline int __mul24(int a, int b) { return int64_t{a << 8 >> 8} * (b << 8 >> 8); }
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline unsigned __sad(int a, int b, unsigned c) { return c + (a > b ? 0U + a - b : 0U + b - a); }
inline unsigned __usad(unsigned a, unsigned b, unsigned c) { return c + (a > b ? a - b : b - a); }

inline unsigned __dp4a(unsigned a, unsigned b, unsigned c) {
  for (int at = 0; at < 32; at += 8) c += (a >> at & 0xff) * (b >> at & 0xff);
  return c;
}
inline int __dp4a(int a, int b, int c) {
  for (int at = 0; at < 32; at += 8) c += int8_t(a >> at) * int8_t(b >> at);
  return c;
}
inline unsigned __dp2a_lo(unsigned a, unsigned b, unsigned c) {
  return c + (a & 0xffff) * (b & 0xff) + (a >> 16) * (b >> 8 & 0xff);
}
inline unsigned __dp2a_hi(unsigned a, unsigned b, unsigned c) { return __dp2a_lo(a, b >> 16, c); }

// An operation on each half or each byte of a word. `a` and `b` are the parts, as int.
#define KWB_CPU_SIMD(name, Part, expression)                     \
  inline unsigned name(unsigned x, unsigned y) {                 \
    constexpr int kBits = 8 * sizeof(Part);                      \
    [[maybe_unused]] constexpr int kMost = (1 << kBits) - 1;     \
    unsigned result = 0;                                         \
    for (int at = 0; at < 32; at += kBits) {                     \
      const int a = Part(x >> at);                               \
      const int b = Part(y >> at);                               \
      result |= static_cast<unsigned>((expression)&kMost) << at; \
    }                                                            \
    return result;                                               \
  }
#define KWB_CPU_UNSIGNED(name, expression) \
  KWB_CPU_SIMD(name##2, uint16_t, expression) KWB_CPU_SIMD(name##4, uint8_t, expression)
#define KWB_CPU_SIGNED(name, expression) \
  KWB_CPU_SIMD(name##2, int16_t, expression) KWB_CPU_SIMD(name##4, int8_t, expression)
#define KWB_CPU_BOTH(name, expression) \
  KWB_CPU_UNSIGNED(name##u, expression) KWB_CPU_SIGNED(name##s, expression)
#define KWB_CPU_ORDER(name, op) \
  KWB_CPU_BOTH(__vcmp##name, -(a op b)) KWB_CPU_BOTH(__vset##name, int{a op b})
KWB_CPU_UNSIGNED(__vadd, a + b)
KWB_CPU_UNSIGNED(__vsub, a - b)
KWB_CPU_UNSIGNED(__vaddus, a + b > kMost ? kMost : a + b)
KWB_CPU_UNSIGNED(__vsubus, a > b ? a - b : 0)
KWB_CPU_UNSIGNED(__vavgu, (a + b + 1) / 2)
KWB_CPU_UNSIGNED(__vhaddu, (a + b) / 2)
KWB_CPU_UNSIGNED(__vcmpeq, -(a == b))
KWB_CPU_UNSIGNED(__vcmpne, -(a != b))
KWB_CPU_UNSIGNED(__vseteq, int{a == b})
KWB_CPU_UNSIGNED(__vsetne, int{a != b})
KWB_CPU_BOTH(__vmax, a > b ? a : b)
KWB_CPU_BOTH(__vmin, a < b ? a : b)
KWB_CPU_BOTH(__vabsdiff, a > b ? a - b : b - a)
KWB_CPU_ORDER(gt, >)
KWB_CPU_ORDER(ge, >=)
KWB_CPU_ORDER(lt, <)
KWB_CPU_ORDER(le, <=)
#undef KWB_CPU_ORDER
#undef KWB_CPU_BOTH
#undef KWB_CPU_SIGNED
#undef KWB_CPU_UNSIGNED
#undef KWB_CPU_SIMD

inline unsigned __vimax3_u16x2(unsigned a, unsigned b, unsigned c) {
  return __vmaxu2(__vmaxu2(a, b), c);
}
inline unsigned __vimin3_u16x2(unsigned a, unsigned b, unsigned c) {
  return __vminu2(__vminu2(a, b), c);
}
