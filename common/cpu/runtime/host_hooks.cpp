// Instrumented host code expects the sanitizer's runtime to do its atomics and copies.
#include <cstdint>

#include "common/cpu/runtime/hooks.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses,readability-non-const-parameter)
#define KWB_UPDATE(bits, name, builtin)                                                       \
  KWB_HOOK uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t* address,               \
                                                       uint##bits##_t value, int /*order*/) { \
    return builtin(address, value, __ATOMIC_SEQ_CST);                                         \
  }
#define KWB_SWAP(bits, name)                                                                   \
  KWB_HOOK int __tsan_atomic##bits##_##name(uint##bits##_t* address, uint##bits##_t* expected, \
                                            uint##bits##_t value, int, int) {                  \
    return __atomic_compare_exchange_n(address, expected, value, false, __ATOMIC_SEQ_CST,      \
                                       __ATOMIC_SEQ_CST);                                      \
  }
#define KWB_ATOMICS(bits)                                                                         \
  KWB_HOOK uint##bits##_t __tsan_atomic##bits##_load(const uint##bits##_t* address, int) {        \
    return __atomic_load_n(address, __ATOMIC_SEQ_CST);                                            \
  }                                                                                               \
  KWB_HOOK void __tsan_atomic##bits##_store(uint##bits##_t* address, uint##bits##_t value, int) { \
    __atomic_store_n(address, value, __ATOMIC_SEQ_CST);                                           \
  }                                                                                               \
  KWB_HOOK uint##bits##_t __tsan_atomic##bits##_compare_exchange_val(                             \
      uint##bits##_t* address, uint##bits##_t expected, uint##bits##_t value, int, int) {         \
    return __sync_val_compare_and_swap(address, expected, value);                                 \
  }                                                                                               \
  KWB_UPDATE(bits, exchange, __atomic_exchange_n)                                                 \
  KWB_UPDATE(bits, fetch_add, __atomic_fetch_add)                                                 \
  KWB_UPDATE(bits, fetch_sub, __atomic_fetch_sub)                                                 \
  KWB_UPDATE(bits, fetch_and, __atomic_fetch_and)                                                 \
  KWB_UPDATE(bits, fetch_or, __atomic_fetch_or)                                                   \
  KWB_UPDATE(bits, fetch_xor, __atomic_fetch_xor)                                                 \
  KWB_SWAP(bits, compare_exchange_strong)                                                         \
  KWB_SWAP(bits, compare_exchange_weak)
KWB_ATOMICS(8)
KWB_ATOMICS(16)
KWB_ATOMICS(32)
KWB_ATOMICS(64)
// NOLINTEND(bugprone-macro-parentheses,readability-non-const-parameter)

KWB_HOOK void __tsan_atomic_thread_fence(int /*order*/) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
KWB_HOOK void __tsan_atomic_signal_fence(int /*order*/) {}
KWB_HOOK void __tsan_init() {}
KWB_HOOK void __tsan_func_entry(void* /*caller*/) {}
KWB_HOOK void __tsan_func_exit() {}
KWB_HOOK void __tsan_vptr_read(void** /*address*/) {}
KWB_HOOK void __tsan_vptr_update(void** /*address*/, void* /*value*/) {}
