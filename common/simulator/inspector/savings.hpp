// What need not be watched: the same launch again and again, and the middle of a huge one.
#pragma once

#include "common/simulator/hazards/ledger.hpp"

namespace kwb::sim {

// Launches of one kernel, with one shape and the same arguments.
struct Series {
  int watched = 0;
  std::uint64_t instructions = 0;  // this and the rest are of the last that was watched
  CountedLaunch counted{};
  std::set<std::uint64_t> written{};
  // Set if it changed nothing. Until memory changes, another would not either.
  std::optional<std::uint64_t> idle_in_epoch{};

  // A short launch is always watched.
  [[nodiscard]] bool is_known() const { return watched >= 2 && instructions > 20'000; }
};

Series& series_of(const Launch& launch);

// Notes whether a launch does anything that can be seen afterwards, and whether it is huge.
class Gauge : public Observer {
 public:
  void after_access(const Warp& /*warp*/, const Request& request, Mask changed) override;

  static inline std::uint64_t most_watched = 1 << 26;  // accesses: a few seconds' worth

  bool has_changed = false;
  bool is_huge = false;

 private:
  std::uint64_t accesses_ = 0;
};

}  // namespace kwb::sim
