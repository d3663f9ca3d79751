// The atomics of kwb_cpu/atomics.h and cuda_fp16.h.
#include <cuda_fp16.h>

#include "common/cpu/runtime/block.hpp"

namespace kwb::cpu {
namespace {

// Replaces `*address` by `update(*address)`. Sets `changed` unless the bits stay the same.
template <class T, class Update>
T update_atomically(T* address, Update update, bool& changed) {
  using Bits = typename BitsOf<sizeof(T)>::Type;
  auto* const bits = reinterpret_cast<Bits*>(address);
  Bits old = __atomic_load_n(bits, __ATOMIC_ACQUIRE);
  for (;;) {
    const auto next = __builtin_bit_cast(Bits, static_cast<T>(update(__builtin_bit_cast(T, old))));
    if (next == old) break;
    if (__atomic_compare_exchange_n(bits, &old, next, true, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
      changed = true;
      break;
    }
  }
  return __builtin_bit_cast(T, old);
}

template <class T, class Operation>
T atomic(Site site, T* address, Operation operation) {
  Thread* const thread = current_thread;
  Block& block = *current_block;
  Observer* const observer = block.observer();
  current_thread = nullptr;
  if (observer != nullptr) observer->begin_atomic(*thread, site, address, sizeof(T));
  bool changed = false;
  const T old = operation(changed);
  if (observer != nullptr) observer->end_atomic(*thread, site, address, changed);
  current_thread = thread;
  if (!changed) block.poll();
  return old;
}

template <class T, class Update>
T scalar_atomic(Site site, T* address, Update update) {
  return atomic(site, address,
                [&](bool& changed) { return update_atomically(address, update, changed); });
}

float add(float& sum, float value, bool& changed) {
  return update_atomically(
      &sum, [&](float old) { return old + value; }, changed);
}

}  // namespace
}  // namespace kwb::cpu

using kwb::cpu::add;
using kwb::cpu::scalar_atomic;

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define KWB_DEFINE(T, name, update)                                                            \
  T name(T* address, T value) {                                                                \
    return scalar_atomic(KWB_CALLER, address, [&]([[maybe_unused]] T old) { return update; }); \
  }
KWB_CPU_ATOMICS(KWB_DEFINE)
KWB_DEFINE(__half, atomicAdd, old + value)
KWB_DEFINE(__half2, atomicAdd, old + value)

#define KWB_DEFINE_SWAP(T)                                                      \
  T atomicCAS(T* address, T expected, T value) {                                \
    return scalar_atomic(KWB_CALLER, address,                                   \
                         [&](T old) { return old == expected ? value : old; }); \
  }
KWB_CPU_SWAPS(KWB_DEFINE_SWAP)
// NOLINTEND(bugprone-macro-parentheses)

float2 atomicAdd(float2* address, float2 value) {
  return kwb::cpu::atomic(KWB_CALLER, address, [&](bool& changed) {
    return float2{add(address->x, value.x, changed), add(address->y, value.y, changed)};
  });
}

float4 atomicAdd(float4* address, float4 value) {
  return kwb::cpu::atomic(KWB_CALLER, address, [&](bool& changed) {
    return float4{add(address->x, value.x, changed), add(address->y, value.y, changed),
                  add(address->z, value.z, changed), add(address->w, value.w, changed)};
  });
}
