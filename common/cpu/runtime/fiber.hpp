// A stack on which a CUDA thread can wait.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kwb::cpu {

class Fiber {
 public:
  static constexpr std::size_t kStackBytes = std::size_t{128} << 10;

  // The host thread's own stack.
  Fiber() = default;
  // A new stack, on which `entry` starts at the first switch. `entry` must not return.
  explicit Fiber(void (*entry)());
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  [[nodiscard]] bool holds(std::uintptr_t address) const {
    return address - reinterpret_cast<std::uintptr_t>(memory_) < kStackBytes;
  }

  // Forgets what was running on it.
  void restart();

  // Called on the running fiber; returns when another one switches back.
  void switch_to(Fiber& next);

 private:
  void* context_ = nullptr;
  char* memory_ = nullptr;
  void (*entry_)() = nullptr;
  Fiber* next_ = nullptr;
};

}  // namespace kwb::cpu
