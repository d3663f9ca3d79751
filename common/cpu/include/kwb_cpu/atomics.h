// Atomics, and loads and stores with a hint for the caches.
#pragma once

#include <type_traits>

#include "vectors.h"

// Calls X(type, name, the new value in terms of `old` and `value`) for each atomic of two
// arguments.
#define KWB_CPU_INTEGER_ATOMICS(X, T)        \
  X(T, atomicMin, value < old ? value : old) \
  X(T, atomicMax, value > old ? value : old) \
  X(T, atomicAnd, old& value)                \
  X(T, atomicOr, old | value)                \
  X(T, atomicXor, old ^ value)
#define KWB_CPU_ATOMICS(X)                              \
  KWB_CPU_INTEGER_ATOMICS(X, int)                       \
  KWB_CPU_INTEGER_ATOMICS(X, unsigned)                  \
  KWB_CPU_INTEGER_ATOMICS(X, long long)                 \
  KWB_CPU_INTEGER_ATOMICS(X, unsigned long long)        \
  X(int, atomicAdd, static_cast<unsigned>(old) + value) \
  X(unsigned, atomicAdd, old + value)                   \
  X(unsigned long long, atomicAdd, old + value)         \
  X(float, atomicAdd, old + value)                      \
  X(double, atomicAdd, old + value)                     \
  X(int, atomicSub, static_cast<unsigned>(old) - value) \
  X(unsigned, atomicSub, old - value)                   \
  X(int, atomicExch, value)                             \
  X(unsigned, atomicExch, value)                        \
  X(unsigned long long, atomicExch, value)              \
  X(float, atomicExch, value)                           \
  X(unsigned, atomicInc, old >= value ? 0 : old + 1)    \
  X(unsigned, atomicDec, old == 0 || old > value ? value : old - 1)
#define KWB_CPU_SWAPS(X) X(unsigned short) X(int) X(unsigned) X(unsigned long long)

#define KWB_CPU_DECLARE(T, name, update)                                              \
  T name(T* address, T value);                                                        \
  KWB_CPU_INLINE T name##_block(T* address, T value) { return name(address, value); } \
  KWB_CPU_INLINE T name##_system(T* address, T value) { return name(address, value); }
KWB_CPU_ATOMICS(KWB_CPU_DECLARE)
#undef KWB_CPU_DECLARE

#define KWB_CPU_DECLARE(T) T atomicCAS(T* address, T expected, T value);
KWB_CPU_SWAPS(KWB_CPU_DECLARE)
#undef KWB_CPU_DECLARE
#define atomicCAS_block atomicCAS
#define atomicCAS_system atomicCAS

// Atomic for each element, as on a GPU.
float2 atomicAdd(float2* address, float2 value);
float4 atomicAdd(float4* address, float4 value);

#define KWB_CPU_LOAD(name)                  \
  template <class T>                        \
  KWB_CPU_INLINE T name(const T* address) { \
    return *address;                        \
  }
#define KWB_CPU_STORE(name)                                             \
  template <class T>                                                    \
  KWB_CPU_INLINE void name(T* address, std::type_identity_t<T> value) { \
    *address = value;                                                   \
  }
KWB_CPU_LOAD(__ldg)
KWB_CPU_LOAD(__ldca)
KWB_CPU_LOAD(__ldcs)
KWB_CPU_LOAD(__ldlu)
KWB_CPU_STORE(__stwb)
KWB_CPU_STORE(__stcg)
KWB_CPU_STORE(__stcs)
KWB_CPU_STORE(__stwt)
#undef KWB_CPU_LOAD
#undef KWB_CPU_STORE

// These two read past the L1 cache, to see what other blocks have written meanwhile.
template <class T>
KWB_CPU_INLINE T __ldcg(const T* address) {
  if constexpr (std::is_scalar_v<T>) {
    return *static_cast<const volatile T*>(address);
  } else {
    __asm__ volatile("" ::: "memory");
    return *address;
  }
}
template <class T>
KWB_CPU_INLINE T __ldcv(const T* address) {
  return __ldcg(address);
}
