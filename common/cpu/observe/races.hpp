// Finds races, and reads of shared memory that nothing has written.
#pragma once

#include "common/cpu/observe/reporter.hpp"
#include "common/cpu/observe/shadow.hpp"

namespace kwb::cpu {

class Races {
 public:
  Races(Order& order, const Reporter& reporter) : order_(order), reporter_(reporter) {}

  void check(const Access& access, const Region& region, int rank, SiteId site);

  // Two writes of the same value do no harm, but a hook runs before its write and cannot see the
  // value. Call this when the last write is done.
  void settle() {
    if (suspect_) judge_suspect();
  }

 private:
  struct Race {
    Access access;
    Region region;
    Stamp mine;
    Stamp theirs;
  };
  struct Suspect {
    Race race;
    std::array<char, 64> before;
  };

  template <bool kShared>
  void check_cells(const Access& access, const Region& region, Stamp mine);
  [[nodiscard]] int distance(Stamp earlier, Stamp mine, Time oldest) const;
  void keep(Cell& cell, Stamp mine, Time oldest) const;
  bool note_plain_read(const Access& access, bool shared, Stamp mine);
  void suspect(const Race& race);
  void judge_suspect();
  void report(const Race& race) const;
  void report_uninitialised(const Access& access, const Region& region, Stamp mine) const;

  Order& order_;
  const Reporter& reporter_;
  Shadow shared_;
  Shadow global_;
  std::optional<Suspect> suspect_;
};

}  // namespace kwb::cpu
