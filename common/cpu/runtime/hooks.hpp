// The compiler calls a hook before each access of instrumented code. Each runtime defines them.
#pragma once

#include <cstddef>

#include "common/cpu/runtime/block.hpp"

// Hidden, so that a library that holds them does not disturb a program under a real sanitizer.
#define KWB_HOOK extern "C" [[gnu::visibility("hidden")]]

// Defines all access hooks in terms of `handle(address, bytes, alignment, is_write, is_volatile)`,
// a macro.
#define KWB_SIZED_HOOKS(handle, prefix, bytes, alignment, is_volatile) \
  KWB_HOOK void __tsan_##prefix##read##bytes(const void* address) {    \
    handle(address, bytes, alignment, false, is_volatile);             \
  }                                                                    \
  KWB_HOOK void __tsan_##prefix##write##bytes(const void* address) {   \
    handle(address, bytes, alignment, true, is_volatile);              \
  }
#define KWB_HOOKS_OF_SIZE(handle, bytes)                 \
  KWB_SIZED_HOOKS(handle, , bytes, bytes, false)         \
  KWB_SIZED_HOOKS(handle, volatile_, bytes, bytes, true) \
  KWB_SIZED_HOOKS(handle, unaligned_, bytes, 0, false)   \
  KWB_SIZED_HOOKS(handle, unaligned_volatile_, bytes, 0, true)
#define KWB_ACCESS_HOOKS(handle)                                                             \
  KWB_HOOKS_OF_SIZE(handle, 1)                                                               \
  KWB_HOOKS_OF_SIZE(handle, 2)                                                               \
  KWB_HOOKS_OF_SIZE(handle, 4)                                                               \
  KWB_HOOKS_OF_SIZE(handle, 8)                                                               \
  KWB_HOOKS_OF_SIZE(handle, 16)                                                              \
  KWB_HOOK void __tsan_read_range(const void* address, std::size_t bytes) {                  \
    handle(address, bytes, 0, false, false);                                                 \
  }                                                                                          \
  KWB_HOOK void __tsan_write_range(const void* address, std::size_t bytes) {                 \
    handle(address, bytes, 0, true, false);                                                  \
  }                                                                                          \
  KWB_HOOK void __sanitizer_cov_trace_pc() {                                                 \
    if (auto* thread = ::kwb::cpu::current_thread) thread->position.enter_block(KWB_CALLER); \
  }
