// Barriers, fences, and the operations in which a warp's lanes meet.
#pragma once

#include <stdint.h>

#include "vectors.h"

void __syncthreads();
int __syncthreads_count(int predicate);
int __syncthreads_and(int predicate);
int __syncthreads_or(int predicate);
void __threadfence();
void __threadfence_block();
void __threadfence_system();
void __nanosleep(unsigned nanoseconds);
[[noreturn]] void __trap();
long long clock64();
unsigned __activemask();

namespace kwb::cpu {

enum class WarpOperation : unsigned char {
  kSync,
  kShuffle,
  kBallot,
  kAll,
  kMatchAny,
  kAdd,
  kMin,
  kMax,
  kAnd,
  kOr,
  kXor,
};
enum class Shuffle : unsigned char { kIndex, kUp, kDown, kXor };

// Both wait for the lanes of `mask`.
uint64_t meet(WarpOperation operation, unsigned mask, uint64_t value);
uint64_t shuffle(Shuffle kind, unsigned mask, uint64_t value, unsigned operand, int width);

template <int kBytes>
struct BitsOf;
template <>
struct BitsOf<2> {
  using Type = uint16_t;
};
template <>
struct BitsOf<4> {
  using Type = uint32_t;
};
template <>
struct BitsOf<8> {
  using Type = uint64_t;
};

}  // namespace kwb::cpu

#define KWB_CPU_BITS(T) ::kwb::cpu::BitsOf<sizeof(T)>::Type
#define KWB_CPU_SHUFFLE(T, name, kind, Operand)                                                 \
  KWB_CPU_INLINE T name(unsigned mask, T value, Operand operand, int width = 32) {              \
    return __builtin_bit_cast(                                                                  \
        T, static_cast<KWB_CPU_BITS(T)>(                                                        \
               kwb::cpu::shuffle(kwb::cpu::Shuffle::kind, mask,                                 \
                                 __builtin_bit_cast(KWB_CPU_BITS(T), value), operand, width))); \
  }
#define KWB_CPU_SHUFFLES(T)                             \
  KWB_CPU_SHUFFLE(T, __shfl_sync, kIndex, int)          \
  KWB_CPU_SHUFFLE(T, __shfl_up_sync, kUp, unsigned)     \
  KWB_CPU_SHUFFLE(T, __shfl_down_sync, kDown, unsigned) \
  KWB_CPU_SHUFFLE(T, __shfl_xor_sync, kXor, int)
#define KWB_CPU_MEET(operation, value) \
  static_cast<unsigned>(kwb::cpu::meet(kwb::cpu::WarpOperation::operation, mask, value))
#define KWB_CPU_EXCHANGES(T)                                                    \
  KWB_CPU_SHUFFLES(T)                                                           \
  KWB_CPU_INLINE unsigned __match_any_sync(unsigned mask, T value) {            \
    return KWB_CPU_MEET(kMatchAny, __builtin_bit_cast(KWB_CPU_BITS(T), value)); \
  }                                                                             \
  KWB_CPU_INLINE unsigned __match_all_sync(unsigned mask, T value, int* same) { \
    *same = __match_any_sync(mask, value) == KWB_CPU_MEET(kBallot, 1);          \
    return *same ? mask : 0;                                                    \
  }

KWB_CPU_EXCHANGES(int)
KWB_CPU_EXCHANGES(unsigned)
KWB_CPU_EXCHANGES(long)
KWB_CPU_EXCHANGES(unsigned long)
KWB_CPU_EXCHANGES(long long)
KWB_CPU_EXCHANGES(unsigned long long)
KWB_CPU_EXCHANGES(float)
KWB_CPU_EXCHANGES(double)

KWB_CPU_INLINE void __syncwarp(unsigned mask = 0xffffffff) {
  kwb::cpu::meet(kwb::cpu::WarpOperation::kSync, mask, 0);
}
KWB_CPU_INLINE unsigned __ballot_sync(unsigned mask, int vote) {
  return KWB_CPU_MEET(kBallot, vote);
}
KWB_CPU_INLINE int __any_sync(unsigned mask, int vote) { return KWB_CPU_MEET(kBallot, vote) != 0; }
KWB_CPU_INLINE int __all_sync(unsigned mask, int vote) { return KWB_CPU_MEET(kAll, vote); }
KWB_CPU_INLINE int __uni_sync(unsigned mask, int vote) {
  return __all_sync(mask, vote) | __all_sync(mask, !vote);
}

// Values travel as 64-bit signed numbers, in which both int and unsigned keep their order.
#define KWB_CPU_REDUCE(T, name, operation) \
  KWB_CPU_INLINE T name(unsigned mask, T value) { return KWB_CPU_MEET(operation, int64_t{value}); }
KWB_CPU_REDUCE(int, __reduce_add_sync, kAdd)
KWB_CPU_REDUCE(int, __reduce_min_sync, kMin)
KWB_CPU_REDUCE(int, __reduce_max_sync, kMax)
KWB_CPU_REDUCE(unsigned, __reduce_add_sync, kAdd)
KWB_CPU_REDUCE(unsigned, __reduce_min_sync, kMin)
KWB_CPU_REDUCE(unsigned, __reduce_max_sync, kMax)
KWB_CPU_REDUCE(unsigned, __reduce_and_sync, kAnd)
KWB_CPU_REDUCE(unsigned, __reduce_or_sync, kOr)
KWB_CPU_REDUCE(unsigned, __reduce_xor_sync, kXor)
#undef KWB_CPU_REDUCE
#undef KWB_CPU_EXCHANGES
#undef KWB_CPU_MEET
