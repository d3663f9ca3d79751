#pragma once

#include <cuda_runtime.h>

namespace cub {

struct NullType {};

template <class T>
struct DoubleBuffer {
  DoubleBuffer() = default;
  DoubleBuffer(T* current, T* alternate) : d_buffers{current, alternate} {}
  T* Current() { return d_buffers[selector]; }
  T* Alternate() { return d_buffers[selector ^ 1]; }

  T* d_buffers[2] = {};
  int selector = 0;
};

}  // namespace cub

namespace kwb::cpu {

// Bits [begin, end) of an unsigned number that is ordered as the keys are.
template <class Key>
uint64_t radix_bits(Key key, int begin, int end) {
  constexpr uint64_t kSign = uint64_t{1} << (8 * sizeof(Key) - 1);
  uint64_t bits = 0;
  if constexpr (std::is_floating_point_v<Key>) {
    bits = __builtin_bit_cast(typename BitsOf<sizeof(Key)>::Type, key == 0 ? Key{0} : key);
    bits = (bits & kSign) != 0 ? ~bits : bits | kSign;
  } else {
    bits = static_cast<uint64_t>(key) ^ (std::is_signed_v<Key> ? kSign : 0);
  }
  return end > begin ? bits << (64 - end) >> (64 - end + begin) : 0;
}

}  // namespace kwb::cpu
