// Whether one access of a launch is sure to come before another. Time is a counter that advances
// at each synchronisation; blocks run one after another, so a time also tells the block.
#pragma once

#include <algorithm>

#include "common/cpu/observe/sites.hpp"
#include "common/cpu/runtime/block.hpp"

namespace kwb::cpu {

using Time = std::uint64_t;

// An access, as the shadow memory keeps it. Time 0 means none.
struct Stamp {
  Time time : 33;
  std::uint64_t rank : 10;
  std::uint64_t site : kSiteBits;
  std::uint64_t writes : 1;
  std::uint64_t strong : 1;  // an atomic, or `volatile` in global memory
};

class Order {
 public:
  explicit Order(int threads) : threads_(threads) {}

  void begin_block();
  void end_block();
  void pass_barrier();
  // Only __syncwarp orders memory. A shuffle or a vote passes on no more than what lanes acquired.
  void meet(int warp, unsigned lanes, bool whole_warp, bool orders_memory);
  void fence(int rank, bool device_wide);
  // An atomic or a volatile read: the thread may have learnt of others' earlier work.
  void acquire(int rank) { threads_[rank].acquired = ++now_; }

  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] Time block_start() const { return start_; }
  [[nodiscard]] Time last_barrier() const { return barrier_; }
  [[nodiscard]] std::uint64_t block_at(Time time) const;

  [[nodiscard]] bool precedes(Stamp earlier, int rank) const {
    if (earlier.time >= start_ &&
        (earlier.time < barrier_ || static_cast<int>(earlier.rank) == rank))
      return true;
    return precedes_by_warp_or_fence(earlier, rank);
  }

 private:
  // A thread's accesses before `published` are behind a fence: its own, or that of a thread
  // which had synchronised with it.
  struct ThreadState {
    Time acquired = 0;
    Time published_to_block = 0;
    Time published = 0;
  };
  struct FencedBlock {
    Time start;
    Time all_published;
    std::vector<Time> published;  // by rank, up to the last that has more
  };

  [[nodiscard]] bool precedes_by_warp_or_fence(Stamp earlier, int rank) const;
  [[nodiscard]] Time known(int rank, int lane) const;

  Time now_ = 0;
  Time start_ = 0;
  Time barrier_ = 0;
  Time all_acquired_ = 0;
  Time all_published_ = 0;
  std::vector<Time> block_starts_;
  std::vector<ThreadState> threads_;
  std::array<Time, kMaxThreads / kLanes> warp_synced_{};
  std::vector<std::array<Time, kLanes>> known_;  // vector clocks, once part of a warp synchronises
  std::vector<FencedBlock> fenced_;
};

}  // namespace kwb::cpu
