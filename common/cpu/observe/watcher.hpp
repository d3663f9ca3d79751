// Observes one launch: hands each event to the checks and to the counter.
#pragma once

#include "common/cpu/observe/counter.hpp"
#include "common/cpu/observe/races.hpp"
#include "common/cpu/observe/waits.hpp"

namespace kwb::cpu {

class Watcher final : public Observer {
 public:
  Watcher(const Launch& launch, Block& block);

  // The one that watches the running thread.
  static Watcher& current() { return *static_cast<Watcher*>(current_block->observer()); }

  [[nodiscard]] bool ignores(const Thread& thread, std::uintptr_t address) const {
    return thread.fiber->holds(address) || regions_.is_built_in(address);
  }

  // The running thread calls these, from the hooks.
  void access(Thread& thread, Site site, const Access& access);
  void misaligned(Thread& thread, Site site, std::uintptr_t address, std::size_t alignment);
  void note_return(const Thread& thread) { waits_.note_return(thread.rank); }
  [[noreturn]] void stop(Thread& thread, Site site, HazardKind kind, cudaError_t error,
                         const std::string& deed, const char* hint);

  void begin_block(std::uint64_t index) override;
  void end_block() override;
  void end_thread() override { waits_.end_thread(); }
  void pass_barrier() override;
  void meet(int warp, unsigned lanes) override;
  void fence(Thread& thread, bool device_wide) override;
  void begin_atomic(Thread& thread, Site site, const void* address, int bytes) override;
  void end_atomic(Thread& thread, Site site, const void* address, bool changed) override;
  void lane_outside_mask(Thread& thread) override { waits_.report_lane_outside_mask(thread); }
  void deadlock() override { waits_.report_deadlock(); }
  void end_launch() override;

 private:
  void observe(Thread& thread, Site site, const Access& access);
  [[gnu::noinline]] void report_stray(Thread& thread, Site site, const Access& access,
                                      const Region& region);
  bool watch_for_spin(Thread& thread, Site site, std::uintptr_t address, bool is_plain);
  void close_all_requests();

  const Launch& launch_;
  Block& block_;
  Reporter reporter_;
  Regions regions_;
  Order order_;
  Races races_;
  Waits waits_;
  std::uint64_t index_ = 0;

  std::optional<Counter> counter_;
  std::uint64_t blocks_;
  std::uint64_t blocks_a_sample_ = 1;
  std::uint64_t counted_blocks_ = 0;
  bool counting_ = false;
  int counted_warp_ = 0;
};

}  // namespace kwb::cpu
