// How far a thread has come: its calls, the iteration of each loop around it, and its basic block.
// Lanes at equal positions are the ones that a GPU runs together, and among unequal positions the
// earliest goes first. It relies on unoptimised code, where only a loop jumps backwards.
#pragma once

#include <cstdint>
#include <vector>

namespace kwb::cpu {

// What a frame pointer points to, on x86-64 and on Arm64.
struct Frame {
  const Frame* caller;
  std::uintptr_t return_address;
};

// An instruction of the kernel that has called the runtime.
struct Site {
  std::uintptr_t address = 0;
  const Frame* frame = nullptr;
};

#define KWB_CALLER                                                                 \
  (::kwb::cpu::Site{reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)), \
                    static_cast<const ::kwb::cpu::Frame*>(__builtin_frame_address(1))})

inline std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ (hash >> 29);
}

class Position {
 public:
  void reset() {
    depth_ = 0;
    function_ = {};
  }

  void enter_block(Site site) {
    if (site.frame == function_.frame && site.address > function_.block &&
        site.frame->return_address == function_.return_address) {
      function_.block = site.address;
    } else {
      jump(site);
    }
  }

  // Call it before the functions below: a return starts no basic block, so it goes unseen.
  void return_to(const Frame* frame) {
    while (function_.frame != nullptr && function_.frame < frame) leave_function();
  }

  // Equal for equal positions.
  [[nodiscard]] std::uint64_t hash() const {
    for (std::size_t i = depth_; i-- > 0;) {
      if (!scopes_[i].is_loop() || function_.block <= scopes_[i].end) return scopes_[i].hash;
    }
    return 0;
  }

  // Equal for equal chains of calls, in whatever iteration.
  [[nodiscard]] std::uint64_t calls() const { return function_.calls; }

  [[nodiscard]] bool is_before(std::uintptr_t address, const Position& other,
                               std::uintptr_t other_address) const;

  // The return addresses of the open calls, innermost first.
  [[nodiscard]] std::vector<std::uintptr_t> callers() const;

 private:
  struct Function {
    const Frame* frame = nullptr;
    std::uintptr_t return_address = 0;
    std::uintptr_t block = 0;
    std::uint64_t calls = 0;
    std::uint64_t depth = 0;
  };

  // A call, or a loop that has jumped back at least once.
  struct Scope {
    std::uintptr_t start;  // a loop's first block; the block that calls
    std::uintptr_t end;    // the last block known to jump back; the call's return address
    std::uint64_t jumps;   // 0 for a call
    std::uint64_t hash;    // of this scope and those around it
    Function caller;

    [[nodiscard]] bool is_loop() const { return jumps != 0; }
  };

  void leave_function() {
    while (scopes_[--depth_].is_loop()) continue;
    function_ = scopes_[depth_].caller;
  }

  void jump(Site site);
  void grow();
  void change_function(const Frame* frame);
  void repeat_loop(std::uintptr_t start);
  Scope next_open_scope(std::size_t& index, std::uintptr_t address) const;

  Function function_;
  std::size_t depth_ = 0;  // the scopes in use
  std::size_t room_ = 0;
  std::vector<Scope> scopes_;
};

}  // namespace kwb::cpu
