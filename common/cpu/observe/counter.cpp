#include "common/cpu/observe/counter.hpp"

#include <algorithm>
#include <bit>

namespace kwb::cpu {
namespace {

// The compiler does not say how a struct is aligned. A multiple of 16 bytes is taken to be made of
// vectors, and anything else of words.
std::size_t guess_width(std::size_t bytes) { return bytes > 16 && bytes % 16 == 0 ? 16 : 4; }

}  // namespace

std::uint32_t& Counter::OpenRequests::slot(std::uint64_t key) {
  const std::size_t mask = slots.size() - 1;
  std::size_t at = key & mask;
  while (slots[at] != 0 && requests[slots[at] - 1].key != key) at = (at + 1) & mask;
  return slots[at];
}

Counter::Request& Counter::OpenRequests::find_or_add(std::uint64_t key) {
  if (next < requests.size() && requests[next].key == key) return requests[next++];
  if (2 * requests.size() >= slots.size()) {
    slots.assign(2 * slots.size(), 0);
    for (std::uint32_t i = 0; i < requests.size(); ++i) slot(requests[i].key) = i + 1;
  }
  std::uint32_t& found = slot(key);
  if (found == 0) {
    requests.emplace_back().key = key;
    found = requests.size();
  }
  next = found;
  return requests[found - 1];
}

void Counter::OpenRequests::clear() {
  // Last in, first out, so that each key is still found where it was put.
  for (; !requests.empty(); requests.pop_back()) slot(requests.back().key) = 0;
  constexpr std::size_t kMostKept = 4096;
  if (requests.capacity() > kMostKept) *this = {};
  next = 0;
}

Counter::Tally& Counter::tally(SiteId site) {
  if (site >= tallies_.size()) tallies_.resize(site + 1);
  if (!tallies_[site]) tallies_[site] = std::make_unique<Tally>();
  return *tallies_[site];
}

Counter::Repeat Counter::find_repeat(const Access& access, Space space, int rank, SiteId site) {
  Held& held = held_[rank];
  if (access.is_volatile || access.operation == Operation::kAtomic) {
    if (!access.is_volatile) forget(rank);
    return kFresh;
  }
  auto* const begin = held.values.begin();
  if (access.operation == Operation::kStore) {
    // Any pointer into the same space may point to the same place.
    held.count = std::remove_if(begin, begin + held.count,
                                [&](const Held::Value& value) { return value.space == space; }) -
                 begin;
  } else {
    Held::Value* own = nullptr;
    for (auto* value = begin; value != begin + held.count; ++value) {
      if (value->range.holds(access.address, access.bytes)) {
        return value->site == site ? kOfSameSite : kOfOtherSite;
      }
      if (value->site == site) own = value;
    }
    Tally& sum = tally(site);
    sum.ever_fresh = true;
    if (own != nullptr) {
      sum.ever_moved = true;
      own->range = {access.address, access.bytes};
      return kFresh;
    }
  }
  if (held.count == held.values.size()) std::copy(begin + 1, begin + held.count--, begin);
  held.values[held.count++] = {{access.address, access.bytes}, site, space};
  return kFresh;
}

void Counter::count(const Access& access, const Region& region, const Thread& thread, SiteId site) {
  const Space space = region.kind == Region::Kind::kShared ? Space::kShared : Space::kGlobal;
  const Repeat repeat = find_repeat(access, space, thread.rank, site);
  // memcpy() reads and writes at one site, and one pointer may lead to both spaces.
  const auto kind = 2 * static_cast<std::uint64_t>(access.operation) + static_cast<int>(space);
  OpenRequests& open = open_[thread.warp()];
  Request& request =
      open.find_or_add(mix(mix(thread.position.hash(), access.bytes), site * 8ULL + kind));
  if ((request.lanes & thread.bit()) != 0) close(request);
  if (request.lanes == 0) {
    request.site = site;
    request.space = space;
    request.operation = access.operation;
    request.repeat = repeat;
    request.bytes = access.bytes;
    request.width = access.width != 0 ? access.width : guess_width(access.bytes);
    request.array = region.start;
  }
  request.lanes |= thread.bit();
  request.addresses[thread.lane()] = access.address;
  if (request.repeat != repeat) request.repeat = kFresh;
  while (((access.address | access.bytes) & (request.width - 1)) != 0) request.width /= 2;

  // A very long loop must not take all memory. Its requests are then counted with too few lanes.
  constexpr std::size_t kMostOpen = 1 << 19;
  if (open.requests.size() >= kMostOpen) close_requests(thread.warp());
}

void Counter::close(Request& request) {
  Tally& sum = tally(request.site);
  // The sample is as full a warp as there is, and from well into the launch.
  const int more_lanes = __popc(request.lanes) - (sum.warp ? __popc(sum.warp->lanes) : 0);
  if (std::has_single_bit(++sum.requests) ? more_lanes >= 0 : more_lanes > 0) {
    sum.warp = {request.space, request.operation, static_cast<int>(request.width), request.lanes};
    for (int lane = 0; lane < kLanes; ++lane) {
      sum.warp->offsets[lane] = static_cast<std::int64_t>(request.addresses[lane] - request.array);
    }
  }
  Traffic& total = sum.by_repeat[request.repeat].of(request.space, request.operation);
  for (std::size_t done = 0; done < request.bytes; done += request.width) {
    total += request.space == Space::kGlobal
                 ? global_cost(request.addresses, request.lanes, request.width)
                 : shared_cost(request.addresses, request.lanes, request.width, request.operation);
    for (std::uintptr_t& address : request.addresses) address += request.width;
  }
  request.lanes = 0;
}

void Counter::close_requests(int warp) {
  for (Request& request : open_[warp].requests) close(request);
  open_[warp].clear();
}

std::map<SiteId, SiteCounts> Counter::totals(double scale) const {
  std::map<SiteId, SiteCounts> totals;
  for (SiteId site = 0; site < tallies_.size(); ++site) {
    if (!tallies_[site]) continue;
    const Tally& sum = *tallies_[site];
    Counts counts = sum.by_repeat[kFresh];
    counts.barriers = sum.barriers;
    if (sum.ever_fresh) counts.add(sum.by_repeat[kOfOtherSite]);
    if (sum.ever_moved) counts.add(sum.by_repeat[kOfSameSite]);
    if (counts.barriers == 0 && counts.active_lanes() == 0) continue;
    totals[site].counts.add(counts, scale);
    totals[site].warp = sum.warp;
  }
  return totals;
}

}  // namespace kwb::cpu
