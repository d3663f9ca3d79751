#include "common/cpu/runtime/position.hpp"

#include "common/cpu/runtime/block.hpp"

namespace kwb::cpu {

namespace {

// `continue` and `a || b` jump back from several places. A loop ends at the last one that any
// thread has been seen to use.
std::uintptr_t loop_end(std::uintptr_t start, std::uintptr_t from) {
  struct Loop {
    std::uintptr_t start, end;
  };
  static constinit thread_local std::array<Loop, 1021> loops{};
  Loop& loop = loops[start % loops.size()];
  if (loop.start != start || loop.end < from) loop = {start, from};
  return loop.end;
}

}  // namespace

void Position::grow() {
  Thread* const thread = current_thread;
  current_thread = nullptr;  // this allocation is not the kernel's doing
  room_ = 2 * room_ + 8;
  scopes_.resize(room_);
  current_thread = thread;
}

inline void Position::change_function(const Frame* frame) {
  return_to(frame);
  const std::uintptr_t call = frame->return_address;
  if (frame == function_.frame) {
    if (call == function_.return_address) return;
    leave_function();
  }
  // A caller that is not instrumented may keep anything in its frame pointer.
  const auto distance =
      reinterpret_cast<std::uintptr_t>(frame->caller) - reinterpret_cast<std::uintptr_t>(frame);
  if (distance < Fiber::kStackBytes) return_to(frame->caller);
  const std::uint64_t around = hash();
  scopes_[depth_++] = {function_.block, call, 0, mix(around, call), function_};
  constexpr std::uint64_t kDeepest = 12;  // or recursion would make endlessly many chains
  const std::uint64_t calls = function_.depth < kDeepest ? function_.calls : 0;
  function_ = {frame, call, 0, mix(calls, call), function_.depth + 1};
}

inline void Position::repeat_loop(std::uintptr_t start) {
  const std::uintptr_t from = function_.block;
  // A loop stays listed after its known end, which may turn out to be later.
  Scope* top = &scopes_[depth_ - 1];
  for (; top->is_loop() && top->start != start && (top->start > start || top->end < from); --top) {
    --depth_;
  }
  if (!top->is_loop() || top->start != start) {
    top[1] = {start, from, 0, mix(top->hash, start), {}};
    top = &scopes_[depth_++];
  }
  if (from != top->end || top->jumps == 0) top->end = loop_end(start, from);
  top->hash = mix(top->hash, ++top->jumps);
}

// A call, a return, or the next iteration.
void Position::jump(Site site) {
  if (depth_ == room_) grow();
  if (site.frame != function_.frame || site.frame->return_address != function_.return_address) {
    change_function(site.frame);
  }
  if (site.address <= function_.block) repeat_loop(site.address);
  function_.block = site.address;
}

// Skips loops that have been left. After the last scope comes the instruction itself.
Position::Scope Position::next_open_scope(std::size_t& index, std::uintptr_t address) const {
  while (index < depth_) {
    const Scope& scope = scopes_[index++];
    if (!scope.is_loop()) return scope;
    std::size_t call = index;
    while (call < depth_ && scopes_[call].is_loop()) ++call;
    if ((call < depth_ ? scopes_[call].start : function_.block) <= scope.end) return scope;
  }
  ++index;
  return {function_.block, address, 0, 0, {}};
}

bool Position::is_before(std::uintptr_t address, const Position& other,
                         std::uintptr_t other_address) const {
  std::size_t my_index = 0;
  std::size_t their_index = 0;
  while (my_index <= depth_ && their_index <= other.depth_) {
    const Scope mine = next_open_scope(my_index, address);
    const Scope theirs = other.next_open_scope(their_index, other_address);
    if (mine.start == theirs.start) {
      if (mine.jumps != theirs.jumps) return mine.jumps < theirs.jumps;
      if (!mine.is_loop() && mine.end != theirs.end) return mine.end < theirs.end;
    } else if (mine.start < theirs.start) {
      // Inside a loop that it does not list, a thread is in the first iteration.
      return !(mine.is_loop() && theirs.start <= mine.end);
    } else {
      return theirs.is_loop() && mine.start <= theirs.end;
    }
  }
  return false;
}

std::vector<std::uintptr_t> Position::callers() const {
  std::vector<std::uintptr_t> addresses;
  for (std::size_t i = depth_; i-- > 0;) {
    if (!scopes_[i].is_loop()) addresses.push_back(scopes_[i].end);
  }
  return addresses;
}

}  // namespace kwb::cpu
