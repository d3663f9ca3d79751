// What observed launches leave behind, by address in the program, until it is made a Report.
// Needs no CUDA header.
#pragma once

#include <map>
#include <tuple>

#include "common/cpu/report/report.hpp"
#include "common/cpu/report/source.hpp"

namespace kwb::cpu {

// An instruction, reached through one chain of calls. An index into Findings::sites.
using SiteId = std::uint32_t;
constexpr SiteId kNoSite = 0;

struct KernelId {
  const void* function = nullptr;  // may be unknown
  const char* spelling = "host code";
  const char* file = "";  // of the launch
  int line = 0;
};

struct Finding {
  HazardKind kind;
  SiteId site;        // without one, the launch
  SiteId other_site;  // likewise
  std::string message;
  std::string hint;
  std::string other_role = "the launch";
  KernelId kernel{};
  std::string variant{};
  std::uint64_t times = 1;
};

struct SiteCounts {
  Counts counts;
  std::optional<WarpMap> warp;
};

struct CountedLaunch {
  KernelId kernel;
  LaunchReport shape;
  std::uint64_t counted_blocks;
  std::uint64_t shared_bytes;
  std::map<SiteId, SiteCounts> sites;  // scaled to all blocks
};

class Findings {
 public:
  // Launches take turns, so only a launch in progress, or the one thread that waits, may use it.
  static Findings& get();

  std::vector<CallStack> sites{1};
  std::string variant;

  // A launch with more threads is counted on a sample of its blocks. 0 turns counting off.
  std::uint64_t most_counted_threads = 0;
  static constexpr std::uint64_t kUsualCountedThreads = 1 << 20;

  // Counts one more of a hazard that has been added before, or returns false.
  bool repeat(HazardKind kind, SiteId site, SiteId other_site, const KernelId& kernel);
  void add(Finding finding);
  void add(const CountedLaunch& launch);

  std::vector<Hazard> take_hazards();
  Report take_report();

 private:
  struct Kernel {
    KernelId id;
    KernelReport report;
    std::map<SiteId, SiteCounts> sites;
  };

  [[nodiscard]] Place place(SiteId site, const KernelId& kernel) const;
  [[nodiscard]] KernelReport by_line(const Kernel& kernel) const;

  std::vector<Finding> findings_;
  std::map<std::tuple<HazardKind, SiteId, SiteId, const char*, int>, std::size_t> known_;
  std::vector<Kernel> kernels_;
  std::vector<LaunchReport> launches_;
};

}  // namespace kwb::cpu
