// Vector types, with CUDA's sizes and alignments.
#pragma once

// Inlined even at -O0, so that an intrinsic costs no call and belongs to its caller's line.
#define KWB_CPU_INLINE [[gnu::always_inline]] inline

#define KWB_CPU_VECTORS(name, T)                                                       \
  struct name##1 {                                                                     \
    T x;                                                                               \
  };                                                                                   \
  struct alignas(2 * sizeof(T)) name##2 {                                              \
    T x, y;                                                                            \
  };                                                                                   \
  struct name##3 {                                                                     \
    T x, y, z;                                                                         \
  };                                                                                   \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 {                         \
    T x, y, z, w;                                                                      \
  };                                                                                   \
  KWB_CPU_INLINE constexpr name##1 make_##name##1(T x) { return {x}; }                 \
  KWB_CPU_INLINE constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }         \
  KWB_CPU_INLINE constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  KWB_CPU_INLINE constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

KWB_CPU_VECTORS(char, signed char)
KWB_CPU_VECTORS(uchar, unsigned char)
KWB_CPU_VECTORS(short, short)
KWB_CPU_VECTORS(ushort, unsigned short)
KWB_CPU_VECTORS(int, int)
KWB_CPU_VECTORS(uint, unsigned)
KWB_CPU_VECTORS(long, long)
KWB_CPU_VECTORS(ulong, unsigned long)
KWB_CPU_VECTORS(longlong, long long)
KWB_CPU_VECTORS(ulonglong, unsigned long long)
KWB_CPU_VECTORS(float, float)
KWB_CPU_VECTORS(double, double)
#undef KWB_CPU_VECTORS

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};
