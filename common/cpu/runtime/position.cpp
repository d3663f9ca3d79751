#include "common/cpu/runtime/position.hpp"

#include "common/cpu/runtime/block.hpp"

namespace kwb::cpu {

void Position::open(const Scope& scope) {
  Thread* const thread = current_thread;
  current_thread = nullptr;  // growing the vector is not the kernel's doing
  scopes_.push_back(scope);
  current_thread = thread;
}

void Position::change_function(const Frame* frame) {
  return_to(frame);
  if (frame == function_.frame) {
    if (frame->return_address == function_.return_address) return;
    leave_function();
  }
  // A caller that is not instrumented may keep anything in its frame pointer.
  const auto distance =
      reinterpret_cast<std::uintptr_t>(frame->caller) - reinterpret_cast<std::uintptr_t>(frame);
  if (distance < Fiber::kStackBytes) return_to(frame->caller);
  open({function_.block, frame->return_address, 0, mix(hash(), frame->return_address), function_});
  constexpr int kDeepest = 12;  // or recursion would make endlessly many chains
  const std::uint64_t calls = function_.depth < kDeepest ? function_.calls : 0;
  function_ = {frame, frame->return_address, 0, mix(calls, frame->return_address),
               function_.depth + 1};
}

void Position::leave_function() {
  while (scopes_.back().is_loop()) scopes_.pop_back();
  function_ = scopes_.back().caller;
  scopes_.pop_back();
}

void Position::repeat_loop(std::uintptr_t start) {
  const std::uintptr_t from = function_.block;
  // A loop stays listed after its known end, because `a || b` jumps back from two places.
  while (scopes_.back().is_loop() && scopes_.back().start != start &&
         (scopes_.back().start > start || scopes_.back().end < from)) {
    scopes_.pop_back();
  }
  if (!scopes_.back().is_loop() || scopes_.back().start != start) {
    open({start, from, 0, mix(scopes_.back().hash, start), {}});
  }
  Scope& loop = scopes_.back();
  if (from > loop.end) loop.end = from;
  loop.hash = mix(loop.hash, ++loop.jumps);
}

// Skips loops that have been left. After the last scope comes the instruction itself.
Position::Scope Position::next_open_scope(std::size_t& index, std::uintptr_t address) const {
  while (index < scopes_.size()) {
    const Scope& scope = scopes_[index++];
    if (!scope.is_loop()) return scope;
    std::size_t call = index;
    while (call < scopes_.size() && scopes_[call].is_loop()) ++call;
    if ((call < scopes_.size() ? scopes_[call].start : function_.block) <= scope.end) return scope;
  }
  ++index;
  return {function_.block, address, 0, 0, {}};
}

bool Position::is_before(std::uintptr_t address, const Position& other,
                         std::uintptr_t other_address) const {
  std::size_t my_index = 0;
  std::size_t their_index = 0;
  while (my_index <= scopes_.size() && their_index <= other.scopes_.size()) {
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
  for (std::size_t i = scopes_.size(); i-- > 0;) {
    if (!scopes_[i].is_loop()) addresses.push_back(scopes_[i].end);
  }
  return addresses;
}

}  // namespace kwb::cpu
