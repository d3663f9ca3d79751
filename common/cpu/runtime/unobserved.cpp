// The plain runtime. Only source that needs lockstep is instrumented, and only `volatile` matters.
#include "common/cpu/runtime/hooks.hpp"
#include "common/cpu/runtime/observation.hpp"

namespace kwb::cpu {

std::unique_ptr<Observer> observe_launch(const Launch& /*launch*/, Block& /*block*/) {
  return nullptr;
}
void observe_refusal(const Launch& /*launch*/, cudaError_t /*error*/) {}

void observe_misuse(const char* /*message*/, const char* /*hint*/) {}
void observe_allocation(const Allocation& /*allocation*/, bool /*freed*/) {}

}  // namespace kwb::cpu

#define KWB_KEEP_LOCKSTEP(address, bytes, alignment, is_write, is_volatile) \
  static_cast<void>(address), static_cast<void>(bytes);                     \
  if ((is_volatile) && kwb::cpu::current_thread != nullptr)                 \
  kwb::cpu::current_block->before_volatile(KWB_CALLER)
KWB_ACCESS_HOOKS(KWB_KEEP_LOCKSTEP)

// Clang 16 and later call these in place of the C library's.
KWB_HOOK void* __tsan_memcpy(void* to, const void* from, size_t bytes) {
  return memcpy(to, from, bytes);
}
KWB_HOOK void* __tsan_memmove(void* to, const void* from, size_t bytes) {
  return memmove(to, from, bytes);
}
KWB_HOOK void* __tsan_memset(void* to, int byte, size_t bytes) { return memset(to, byte, bytes); }
