// Checks how threads wait for each other: at barriers, under masks, and by spinning.
#pragma once

#include "common/cpu/observe/reporter.hpp"
#include "common/cpu/runtime/block.hpp"

namespace kwb::cpu {

class Waits {
 public:
  Waits(Block& block, const Reporter& reporter, int threads)
      : block_(block), reporter_(reporter), threads_(threads) {}

  void begin_block(std::uint64_t index);
  void end_thread() { ++progress_; }
  void note_return(int rank) { threads_[rank].returned = true; }
  void note_write(int rank) {
    threads_[rank].returned = false;
    ++progress_;
  }

  // Returns how often the thread has read the same few places while nothing else happened.
  std::uint64_t note_read(int rank, std::uintptr_t address) {
    State& thread = threads_[rank];
    thread.returned = false;
    const bool again = thread.progress == progress_ &&
                       (address == thread.last_reads[0] || address == thread.last_reads[1]);
    thread.progress = progress_;
    thread.last_reads = {address, thread.last_reads[0]};
    return thread.idle_reads = again ? thread.idle_reads + 1 : 0;
  }

  // Returns the barrier at which the first thread waits.
  SiteId check_barrier() const;
  void check_meeting(int warp, unsigned lanes) const;
  void report_lane_outside_mask(const Thread& thread) const;
  void report_deadlock() const;
  void report_endless_spin(const Thread& thread, SiteId site, bool is_plain) const;

 private:
  struct State {
    bool returned = false;  // its last deed was `return;`

    std::array<std::uintptr_t, 2> last_reads{};
    std::uint64_t progress = 0;
    std::uint64_t idle_reads = 0;
  };

  [[nodiscard]] bool is_alive(int rank) const;
  [[nodiscard]] SiteId site_of(int rank) const;
  [[nodiscard]] std::string name(int rank) const { return reporter_.thread(rank, index_); }

  Block& block_;
  const Reporter& reporter_;
  std::vector<State> threads_;
  std::uint64_t index_ = 0;
  std::uint64_t progress_ = 0;  // writes, and threads that have ended
};

}  // namespace kwb::cpu
