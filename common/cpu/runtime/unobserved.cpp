// The plain runtime. Only source that needs lockstep is instrumented, and only `volatile` matters.
#include "common/cpu/runtime/grid.hpp"
#include "common/cpu/runtime/hooks.hpp"

namespace kwb::cpu {

std::unique_ptr<LaunchObserver> observe_launch(const Launch& /*launch*/) { return nullptr; }
void observe_refusal(const Launch& /*launch*/, cudaError_t /*error*/) {}

}  // namespace kwb::cpu

#define KWB_KEEP_LOCKSTEP(address, bytes, alignment, is_write, is_volatile) \
  static_cast<void>(address), static_cast<void>(bytes);                     \
  if ((is_volatile) && kwb::cpu::current_thread != nullptr)                 \
  kwb::cpu::current_block->before_volatile(KWB_CALLER)
KWB_ACCESS_HOOKS(KWB_KEEP_LOCKSTEP)
