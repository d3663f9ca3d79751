// The maths that CUDA adds to the C library. Fast approximations are computed in full here.
#pragma once

#include <math.h>

#include "vectors.h"

#define KWB_CPU_MIN_MAX(Result, A, B)                                                           \
  KWB_CPU_INLINE Result min(A a, B b) { return (Result)b < (Result)a ? (Result)b : (Result)a; } \
  KWB_CPU_INLINE Result max(A a, B b) { return (Result)b > (Result)a ? (Result)b : (Result)a; }
#define KWB_CPU_INTEGER(T)                            \
  KWB_CPU_MIN_MAX(T, T, T)                            \
  KWB_CPU_MIN_MAX(unsigned T, unsigned T, unsigned T) \
  KWB_CPU_MIN_MAX(unsigned T, T, unsigned T)          \
  KWB_CPU_MIN_MAX(unsigned T, unsigned T, T)
KWB_CPU_INTEGER(int)
KWB_CPU_INTEGER(long)
KWB_CPU_INTEGER(long long)
#undef KWB_CPU_INTEGER
#undef KWB_CPU_MIN_MAX

// Like fminf, these prefer a number to NaN.
KWB_CPU_INLINE float min(float a, float b) { return b < a || a != a ? b : a; }
KWB_CPU_INLINE float max(float a, float b) { return b > a || a != a ? b : a; }
KWB_CPU_INLINE double min(double a, double b) { return b < a || a != a ? b : a; }
KWB_CPU_INLINE double max(double a, double b) { return b > a || a != a ? b : a; }
KWB_CPU_INLINE double min(float a, double b) { return min(double{a}, b); }
KWB_CPU_INLINE double max(float a, double b) { return max(double{a}, b); }
KWB_CPU_INLINE double min(double a, float b) { return min(a, double{b}); }
KWB_CPU_INLINE double max(double a, float b) { return max(a, double{b}); }
KWB_CPU_INLINE unsigned umin(unsigned a, unsigned b) { return min(a, b); }
KWB_CPU_INLINE unsigned umax(unsigned a, unsigned b) { return max(a, b); }
KWB_CPU_INLINE long long llmin(long long a, long long b) { return min(a, b); }
KWB_CPU_INLINE long long llmax(long long a, long long b) { return max(a, b); }
KWB_CPU_INLINE unsigned long long ullmin(unsigned long long a, unsigned long long b) {
  return min(a, b);
}
KWB_CPU_INLINE unsigned long long ullmax(unsigned long long a, unsigned long long b) {
  return max(a, b);
}

#define KWB_CPU_CAST(To, name, From) \
  KWB_CPU_INLINE To name(From x) { return __builtin_bit_cast(To, x); }
KWB_CPU_CAST(int, __float_as_int, float)
KWB_CPU_CAST(unsigned, __float_as_uint, float)
KWB_CPU_CAST(float, __int_as_float, int)
KWB_CPU_CAST(float, __uint_as_float, unsigned)
KWB_CPU_CAST(long long, __double_as_longlong, double)
KWB_CPU_CAST(double, __longlong_as_double, long long)
#undef KWB_CPU_CAST

namespace kwb::cpu {

// A GPU's conversions saturate. NaN gives 0, or the top bit alone if either type has 64 bits.
template <class Integer, class Real>
Integer saturate(Real whole) {
  constexpr int kBits = 8 * sizeof(Integer);
  constexpr auto kTopBit = static_cast<Integer>(1ULL << (kBits - 1));
  constexpr Integer kLeast = kTopBit < 0 ? kTopBit : 0;
  constexpr Integer kMost = ~kLeast;
  if (whole != whole) return kBits == 64 || sizeof(Real) == 8 ? kTopBit : 0;
  if (whole <= static_cast<Real>(kLeast)) return kLeast;
  return whole >= static_cast<Real>(kMost) ? kMost : static_cast<Integer>(whole);
}

// `nearest + error` is exact; these round it another way.
inline float round_up(float nearest, double error) {
  return error > 0 ? nextafterf(nearest, INFINITY) : nearest;
}
inline float round_down(float nearest, double error) { return -round_up(-nearest, -error); }
inline float round_to_zero(float nearest, double error) {
  if (nearest == 0) return nearest;
  return nearest > 0 ? round_down(nearest, error) : round_up(nearest, error);
}

// What is lost when `a + b` becomes `nearest`, by Knuth's two-sum.
inline double sum_error(double a, double b, float nearest) {
  const double sum = a + b;
  const double b_part = sum - a;
  return (sum - nearest) + ((a - (sum - b_part)) + (b - b_part));
}

}  // namespace kwb::cpu

#define KWB_CPU_TO_INTEGER(name, To, From)                                     \
  inline To name##_rn(From x) { return kwb::cpu::saturate<To>(nearbyint(x)); } \
  inline To name##_rz(From x) { return kwb::cpu::saturate<To>(trunc(x)); }     \
  inline To name##_ru(From x) { return kwb::cpu::saturate<To>(ceil(x)); }      \
  inline To name##_rd(From x) { return kwb::cpu::saturate<To>(floor(x)); }
KWB_CPU_TO_INTEGER(__float2int, int, float)
KWB_CPU_TO_INTEGER(__float2uint, unsigned, float)
KWB_CPU_TO_INTEGER(__float2ll, long long, float)
KWB_CPU_TO_INTEGER(__float2ull, unsigned long long, float)
KWB_CPU_TO_INTEGER(__double2int, int, double)
KWB_CPU_TO_INTEGER(__double2uint, unsigned, double)
KWB_CPU_TO_INTEGER(__double2ll, long long, double)
KWB_CPU_TO_INTEGER(__double2ull, unsigned long long, double)
#undef KWB_CPU_TO_INTEGER

// `error` is the exact result less `r`, or has its sign.
#define KWB_CPU_ROUNDING(name, parameters, nearest, rounding, error) \
  inline float name parameters {                                     \
    const float r = nearest;                                         \
    return kwb::cpu::rounding(r, error);                             \
  }
#define KWB_CPU_ROUNDED(name, parameters, nearest, error)             \
  KWB_CPU_INLINE float name##_rn parameters { return nearest; }       \
  KWB_CPU_ROUNDING(name##_ru, parameters, nearest, round_up, error)   \
  KWB_CPU_ROUNDING(name##_rd, parameters, nearest, round_down, error) \
  KWB_CPU_ROUNDING(name##_rz, parameters, nearest, round_to_zero, error)
KWB_CPU_ROUNDED(__fadd, (float a, float b), a + b, kwb::cpu::sum_error(a, b, r))
KWB_CPU_ROUNDED(__fsub, (float a, float b), a - b, kwb::cpu::sum_error(a, -b, r))
KWB_CPU_ROUNDED(__fmul, (float a, float b), (a * b), (double{a} * b - r))
KWB_CPU_ROUNDED(__fdiv, (float a, float b), a / b, (a - double{r} * b) / b)
KWB_CPU_ROUNDED(__frcp, (float a), 1 / a, (1 - double{r} * a) / a)
KWB_CPU_ROUNDED(__fsqrt, (float a), sqrtf(a), (a - double{r} * r))
KWB_CPU_ROUNDED(__fmaf, (float a, float b, float c), fmaf(a, b, c),
                kwb::cpu::sum_error(double{a} * b, c, r))
KWB_CPU_ROUNDED(__double2float, (double x), static_cast<float>(x), x - r)
KWB_CPU_ROUNDED(__int2float, (int x), static_cast<float>(x), x - double{r})
KWB_CPU_ROUNDED(__uint2float, (unsigned x), static_cast<float>(x), x - double{r})
#undef KWB_CPU_ROUNDED
#undef KWB_CPU_ROUNDING

inline float __ll2float_rn(long long x) { return static_cast<float>(x); }
inline float __ull2float_rn(unsigned long long x) { return static_cast<float>(x); }
inline double __int2double_rn(int x) { return x; }
inline double __uint2double_rn(unsigned x) { return x; }
inline double __dadd_rn(double a, double b) { return a + b; }
inline double __dsub_rn(double a, double b) { return a - b; }
inline double __dmul_rn(double a, double b) { return a * b; }
inline double __ddiv_rn(double a, double b) { return a / b; }
inline double __dsqrt_rn(double a) { return sqrt(a); }
inline double __fma_rn(double a, double b, double c) { return fma(a, b, c); }
inline int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
inline int __double2loint(double x) { return __double_as_longlong(x); }
inline double __hiloint2double(int high, int low) {
  return __longlong_as_double(static_cast<long long>(high) << 32 | static_cast<unsigned>(low));
}

inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float __frsqrt_rn(float x) { return static_cast<float>(1 / sqrt(double{x})); }
inline float rcbrtf(float x) { return 1 / cbrtf(x); }
inline float fdividef(float a, float b) { return a / b; }
inline float __fdividef(float a, float b) { return a / b; }
inline float __saturatef(float x) { return min(max(x, 0.0F), 1.0F); }
inline float norm3df(float x, float y, float z) { return hypotf(hypotf(x, y), z); }
inline float rnorm3df(float x, float y, float z) { return 1 / norm3df(x, y, z); }
inline float normcdff(float x) { return static_cast<float>(erfc(-x * M_SQRT1_2) / 2); }
inline double normcdf(double x) { return erfc(-x * M_SQRT1_2) / 2; }
#if !defined(__GLIBC__) || __GLIBC__ * 100 + __GLIBC_MINOR__ < 241
inline float sinpif(float x) { return static_cast<float>(sin(M_PI * x)); }
inline float cospif(float x) { return static_cast<float>(cos(M_PI * x)); }
#endif

// Macros, because the C library declares these names and does not define them.
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __sincosf sincosf
