#include "common/simulator/inspector/savings.hpp"

namespace kwb::sim {

Series& series_of(const Launch& launch) {
  using Key = std::tuple<const Program*, Extent, Extent, std::uint64_t, std::vector<std::byte>>;
  static auto* const all = new std::map<Key, Series>;
  constexpr std::size_t kMostKept = 4096;
  if (all->size() > kMostKept) all->clear();
  return (*all)[{launch.program, launch.grid, launch.block, launch.dynamic_shared_bytes,
                 launch.parameters}];
}

void Gauge::after_access(const Warp& /*warp*/, const Request& request, Mask changed) {
  accesses_ += std::popcount(request.lanes);
  is_huge = accesses_ > most_watched;
  for (const int lane : LanesOf{changed}) {
    has_changed = has_changed || (request.regions[lane] != nullptr &&
                                  request.regions[lane]->space == Space::kGlobal);
  }
}

}  // namespace kwb::sim
