#include "common/cpu/report/findings.hpp"

#include <algorithm>
#include <utility>

namespace kwb::cpu {
namespace {

constexpr std::size_t kMostListedLaunches = 10000;

std::string name_of(const KernelId& kernel) {
  const std::string name = kernel.function != nullptr ? function_name(kernel.function) : "";
  return name.empty() ? kernel.spelling : name;
}

bool same_kernel(const KernelId& a, const KernelId& b) {
  return a.function == b.function &&
         (a.function != nullptr || std::string_view(a.spelling) == b.spelling);
}

bool same_hazard(const Hazard& a, const Hazard& b) {
  return a.kind == b.kind && a.kernel == b.kernel && a.variant == b.variant &&
         std::minmax(a.place, a.other_place) == std::minmax(b.place, b.other_place);
}

// A read that comes before its write finds nothing there: the race is the whole fault.
void drop_consequences(std::vector<Hazard>& hazards) {
  const std::vector<Hazard> all = hazards;
  std::erase_if(hazards, [&](const Hazard& read) {
    return read.kind == HazardKind::kUninitialisedShared &&
           std::ranges::any_of(all, [&](const Hazard& race) {
             return race.kind == HazardKind::kSharedRace && race.variant == read.variant &&
                    (race.place == read.place || race.other_place == read.place);
           });
  });
}

std::uint64_t cost(const Counts& counts) {
  return counts.of(Space::kGlobal).sectors + counts.of(Space::kShared).passes;
}

}  // namespace

Findings& Findings::get() {
  static auto* const findings = new Findings;  // needed during exit()
  return *findings;
}

bool Findings::repeat(HazardKind kind, SiteId site, SiteId other_site, const KernelId& kernel) {
  const auto found = known_.find({kind, site, other_site, kernel.file, kernel.line});
  if (found == known_.end() || findings_[found->second].variant != variant) return false;
  ++findings_[found->second].times;
  return true;
}

void Findings::add(Finding finding) {
  if (repeat(finding.kind, finding.site, finding.other_site, finding.kernel)) return;
  known_[{finding.kind, finding.site, finding.other_site, finding.kernel.file,
          finding.kernel.line}] = findings_.size();
  finding.variant = variant;
  findings_.push_back(std::move(finding));
}

void Findings::add(const CountedLaunch& launch) {
  auto kernel = std::ranges::find_if(kernels_, [&](const Kernel& known) {
    return known.report.variant == variant && same_kernel(known.id, launch.kernel);
  });
  if (kernel == kernels_.end()) kernel = kernels_.insert(kernel, {launch.kernel, {}, {}});
  const auto volume = [](std::array<unsigned, 3> size) {
    return std::uint64_t{size[0]} * size[1] * size[2];
  };
  KernelReport& report = kernel->report;
  report.variant = variant;
  report.launches += 1;
  report.blocks += volume(launch.shape.grid);
  report.threads += volume(launch.shape.grid) * volume(launch.shape.block);
  report.counted_blocks += launch.counted_blocks;
  report.shared_bytes = std::max(report.shared_bytes, launch.shared_bytes);
  for (const auto& [site, counted] : launch.sites) {
    SiteCounts& sum = kernel->sites[site];
    if (!sum.warp || cost(counted.counts) > cost(sum.counts)) sum.warp = counted.warp;
    sum.counts.add(counted.counts);
  }
  if (launches_.size() < kMostListedLaunches) {
    launches_.push_back(launch.shape);
    launches_.back().kernel = kernel - kernels_.begin();
  }
}

Place Findings::place(SiteId site, const KernelId& kernel) const {
  return place_of(sites[site]).value_or(Place{kernel.file, kernel.line});
}

std::vector<Hazard> Findings::take_hazards() {
  CallStack addresses;
  for (const Finding& finding : findings_) {
    for (const SiteId site : {finding.site, finding.other_site}) {
      addresses.insert(addresses.end(), sites[site].begin(), sites[site].end());
    }
  }
  look_up(addresses);
  std::vector<Hazard> hazards;
  for (const Finding& finding : std::exchange(findings_, {})) {
    const Hazard hazard{finding.kind,
                        finding.message,
                        finding.hint,
                        name_of(finding.kernel),
                        finding.variant,
                        place(finding.site, finding.kernel),
                        place(finding.other_site, finding.kernel),
                        finding.other_role,
                        finding.times};
    const auto same = std::ranges::find_if(
        hazards, [&](const Hazard& other) { return same_hazard(hazard, other); });
    if (same == hazards.end()) {
      hazards.push_back(hazard);
    } else {
      same->times += hazard.times;
    }
  }
  known_.clear();
  drop_consequences(hazards);
  return hazards;
}

KernelReport Findings::by_line(const Kernel& kernel) const {
  KernelReport report = kernel.report;
  report.name = name_of(kernel.id);
  std::map<Place, LineReport> lines;
  std::vector<std::pair<SiteId, SiteCounts>> by_cost(kernel.sites.begin(), kernel.sites.end());
  std::ranges::stable_sort(by_cost, std::greater(),
                           [](const auto& site) { return cost(site.second.counts); });
  for (const auto& [site, counted] : by_cost) {
    const Place where = place(site, kernel.id);
    LineReport& line = lines[where];
    line.place = where;
    line.counts.add(counted.counts);
    report.counts.add(counted.counts);
    const std::optional<WarpMap>& warp = counted.warp;
    const auto alike = [&](const WarpMap& other) {
      return other.space == warp->space && other.operation == warp->operation;
    };
    if (warp && std::ranges::none_of(line.warps, alike)) line.warps.push_back(*warp);
  }
  for (const auto& [where, line] : lines) report.lines.push_back(line);
  return report;
}

Report Findings::take_report() {
  CallStack addresses;
  for (const CallStack& site : sites) addresses.insert(addresses.end(), site.begin(), site.end());
  for (const Kernel& kernel : kernels_) {
    addresses.push_back(reinterpret_cast<std::uintptr_t>(kernel.id.function) + 1);
  }
  look_up(addresses);
  Report report;
  for (const Kernel& kernel : std::exchange(kernels_, {}))
    report.kernels.push_back(by_line(kernel));
  report.launches = std::exchange(launches_, {});
  report.hazards = take_hazards();
  return report;
}

}  // namespace kwb::cpu
