// Runs the threads of one block on one core. A thread runs until it ends or must wait; only a
// thread that waits keeps a stack of its own.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "common/base/random.hpp"
#include "common/cpu/runtime/fiber.hpp"
#include "common/cpu/runtime/position.hpp"

namespace kwb::cpu {

constexpr int kLanes = 32;
constexpr int kMaxThreads = 1024;

inline int first_lane(unsigned lanes) { return __builtin_ctz(lanes); }

// What a lane brings to a warp-wide operation.
struct Meeting {
  WarpOperation operation;
  unsigned mask;
  std::uint64_t value;
  int source_lane;
  bool shifts;  // __shfl_up_sync and __shfl_down_sync
};

struct Thread {
  uint3 index{};
  int rank = 0;  // in the block
  Fiber* fiber = nullptr;
  Meeting meeting{};
  std::uint64_t result = 0;
  std::uintptr_t waits_at = 0;
  std::uint64_t step = 0;  // a hash of the position at which it waits for its turn
  Position position;

  [[nodiscard]] int warp() const { return rank / kLanes; }
  [[nodiscard]] int lane() const { return rank % kLanes; }
  [[nodiscard]] unsigned bit() const { return 1U << lane(); }
};

// Sets of lanes. A live lane that is not running is in exactly one of the last five.
struct Warp {
  unsigned alive = 0;
  unsigned ready = 0;
  unsigned meeting = 0;
  unsigned stepping = 0;
  unsigned paused = 0;
  unsigned at_barrier = 0;
  int steps_ahead = 0;  // steps since all stepping lanes were last together
};

// Watches one launch, whose blocks then run one after another.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void begin_block(std::uint64_t index) = 0;
  virtual void end_block() = 0;
  virtual void end_thread() = 0;

  virtual void pass_barrier() = 0;
  virtual void meet(int warp, unsigned lanes) = 0;
  virtual void fence(Thread& thread, bool device_wide) = 0;
  virtual void begin_atomic(Thread& thread, Site site, const void* address, int bytes) = 0;
  virtual void end_atomic(Thread& thread, Site site, const void* address, bool changed) = 0;
  virtual void lane_outside_mask(Thread& thread) = 0;
  virtual void deadlock() = 0;
  virtual void end_launch() = 0;
};

struct BarrierVotes {
  int threads = 0;
  int yes = 0;
};

class Block {
 public:
  // Runs block `index` of the launch to its end.
  cudaError_t run(const Launch& launch, std::uint64_t index, std::optional<std::uint64_t> seed,
                  Observer* observer);

  // The running thread calls these.
  BarrierVotes barrier(Site site, bool vote);
  std::uint64_t meet(Site site, const Meeting& meeting);
  unsigned converge(Site site);  // waits for the lanes that are behind; returns those here
  void before_volatile(Site site);
  void pause();  // lets every other thread run
  void poll() {  // after an operation that a thread may be spinning on
    if (++polls_ % kPollsPerTurn == 0) pause();
  }

  [[noreturn]] void fail(Thread& thread, cudaError_t error);

  [[nodiscard]] const Launch& launch() const { return *launch_; }
  [[nodiscard]] Observer* observer() const { return observer_; }
  [[nodiscard]] int thread_count() const { return static_cast<int>(threads_.size()); }
  [[nodiscard]] int warp_count() const { return warp_count_; }
  [[nodiscard]] const Warp& warp(int index) const { return warps_[index]; }
  [[nodiscard]] Thread& thread(int rank) { return threads_[rank]; }

 private:
  static constexpr unsigned kPollsPerTurn = 256;

  static void fiber_main();
  void shape(dim3 size);
  Thread& suspend(Site site);
  void wait(Thread& thread);
  Fiber& fiber_for(Thread* thread);
  void resume(Thread& thread);
  Thread* next_thread();
  bool wake_lanes();
  bool complete_meetings();
  void take_step();
  bool change_warp();
  bool release_barrier();

  const Launch* launch_ = nullptr;
  Observer* observer_ = nullptr;
  std::optional<Random> random_;
  cudaError_t status_ = cudaSuccess;

  dim3 size_{0, 0, 0};
  std::vector<Thread> threads_;
  std::array<Warp, kMaxThreads / kLanes> warps_{};
  int warp_count_ = 0;
  int warp_ = 0;  // the one whose turn it is
  unsigned polls_ = 0;
  BarrierVotes votes_;
  BarrierVotes last_votes_;

  Fiber host_;
  std::deque<Fiber> fibers_;
  std::vector<Fiber*> idle_;

  Thread* starting_ = nullptr;
};

extern constinit thread_local Block* current_block;
// Null while the host or the runtime itself runs. That silences the hooks, which matters because
// the linker may give the runtime instrumented copies of the C++ library's inline functions.
extern constinit thread_local Thread* current_thread;

// Computes each lane's result from the meetings of `lanes`. `warp` points to lane 0.
void exchange(Thread* warp, unsigned lanes);

}  // namespace kwb::cpu
