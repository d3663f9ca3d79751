#include "common/cpu/runtime/fiber.hpp"

#include <sys/mman.h>
#include <unistd.h>

// Boost's fiber class unwinds a stack that it drops, and a kernel that fails cannot be unwound.
#include <boost/context/detail/fcontext.hpp>
#include <cstdint>
#include <new>

namespace kwb::cpu {

namespace context = boost::context::detail;

Fiber::Fiber(void (*entry)()) : entry_(entry) {
  void* memory =
      mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  memory_ = static_cast<char*>(memory);
  mprotect(memory_, getpagesize(), PROT_NONE);  // an overflow must not reach the next stack
  restart();
}

Fiber::~Fiber() {
  if (memory_ != nullptr) munmap(memory_, kStackBytes);
}

void Fiber::restart() {
  // Staggered, or the tops of all stacks would compete for the same few sets of the cache.
  const std::size_t stagger = reinterpret_cast<std::uintptr_t>(memory_) / kStackBytes % 32 * 128;
  const std::size_t bytes = kStackBytes - stagger;
  context_ = context::make_fcontext(memory_ + bytes, bytes, [](context::transfer_t from) {
    auto* previous = static_cast<Fiber*>(from.data);
    previous->context_ = from.fctx;
    previous->next_->entry_();
  });
}

void Fiber::switch_to(Fiber& next) {
  next_ = &next;
  const context::transfer_t from = context::jump_fcontext(next.context_, this);
  static_cast<Fiber*>(from.data)->context_ = from.fctx;
}

}  // namespace kwb::cpu
