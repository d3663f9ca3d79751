#include "common/spatial/kd_tree.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <future>

namespace kwb {
namespace {

constexpr std::size_t kLeafSize = 16;
constexpr std::size_t kWorthAThread = 100'000;
constexpr std::array kAxes{&Point::x, &Point::y, &Point::z};

}  // namespace

KdTree::KdTree(std::span<const Point> points) {
  for (std::size_t index = 0; index < points.size(); ++index) {
    if (all_finite(points[index])) entries_.push_back({points[index], static_cast<int>(index)});
  }
  bounds_.resize(2 * std::bit_ceil(entries_.size() / kLeafSize + 1));
  if (!entries_.empty()) build(1, entries_);
}

void KdTree::build(std::size_t node, std::span<Entry> entries) {
  Bounds bounds{entries[0].point, entries[0].point};
  for (const Entry& entry : entries) {
    for (const auto axis : kAxes) {
      bounds.low.*axis = std::min(bounds.low.*axis, entry.point.*axis);
      bounds.high.*axis = std::max(bounds.high.*axis, entry.point.*axis);
    }
  }
  bounds_[node] = bounds;
  if (entries.size() <= kLeafSize) return;

  const auto longest = *std::max_element(kAxes.begin(), kAxes.end(), [&](auto a, auto b) {
    return bounds.high.*a - bounds.low.*a < bounds.high.*b - bounds.low.*b;
  });
  const auto lower = entries.first(entries.size() / 2);
  std::nth_element(
      entries.data(), entries.data() + lower.size(), entries.data() + entries.size(),
      [&](const Entry& a, const Entry& b) { return a.point.*longest < b.point.*longest; });
  std::future<void> other_half;
  if (entries.size() >= kWorthAThread) {
    other_half = std::async(std::launch::async, [&] { build(2 * node, lower); });
  } else {
    build(2 * node, lower);
  }
  build(2 * node + 1, entries.subspan(lower.size()));
  if (other_half.valid()) other_half.get();
}

template <class Wanted, class Take>
void KdTree::search(std::size_t node, std::span<const Entry> entries, Point query, Wanted wanted,
                    Take take) const {
  if (entries.size() <= kLeafSize) {
    for (const Entry& entry : entries) {
      const double dist2 = exact_dist2(entry.point, query);
      if (wanted(dist2)) take(Neighbour{dist2, entry.index});
    }
    return;
  }
  std::array<double, 2> gaps{};
  for (std::size_t half = 0; half < 2; ++half) {
    const auto& [low, high] = bounds_[2 * node + half];
    gaps[half] =
        exact_dist2(query, {std::clamp(query.x, low.x, high.x), std::clamp(query.y, low.y, high.y),
                            std::clamp(query.z, low.z, high.z)});
  }
  const std::array halves{entries.first(entries.size() / 2), entries.subspan(entries.size() / 2)};
  const std::size_t nearer = gaps[1] < gaps[0] ? 1 : 0;
  for (const std::size_t half : {nearer, 1 - nearer}) {
    if (wanted(gaps[half])) search(2 * node + half, halves[half], query, wanted, take);
  }
}

std::vector<KdTree::Neighbour> KdTree::nearest(Point query, std::size_t count) const {
  std::vector<Neighbour> found;
  if (count == 0) return found;
  found.reserve(count);
  const auto wanted = [&](double dist2) {
    return found.size() < count || dist2 < found.back().dist2;
  };
  search(1, entries_, query, wanted, [&](Neighbour neighbour) {
    if (found.size() == count) found.pop_back();
    const auto farther = [&](const Neighbour& other) { return other.dist2 > neighbour.dist2; };
    found.insert(std::find_if(found.begin(), found.end(), farther), neighbour);
  });
  return found;
}

std::vector<KdTree::Neighbour> KdTree::within(Point query, double radius2) const {
  std::vector<Neighbour> found;
  search(
      1, entries_, query, [&](double dist2) { return dist2 <= radius2; },
      [&](Neighbour neighbour) { found.push_back(neighbour); });
  return found;
}

}  // namespace kwb
