#include "common/cpu/observe/order.hpp"

namespace kwb::cpu {

// Times only grow, so what earlier blocks left in the tables orders nothing in this one.
void Order::begin_block() {
  start_ = barrier_ = ++now_;
  block_starts_.push_back(start_);
  all_acquired_ = all_published_ = 0;
  std::ranges::fill(threads_, ThreadState{});
}

void Order::end_block() {
  FencedBlock block{start_, all_published_, {}};
  for (std::size_t rank = 0; rank < threads_.size(); ++rank) {
    if (threads_[rank].published <= all_published_) continue;
    block.published.resize(rank);
    block.published.push_back(threads_[rank].published);
  }
  if (all_published_ != 0) fenced_.push_back(std::move(block));
}

void Order::pass_barrier() {
  barrier_ = ++now_;
  for (const ThreadState& thread : threads_) all_acquired_ = max(all_acquired_, thread.acquired);
}

Time Order::known(int rank, int lane) const {
  return max(warp_synced_[rank / kLanes], known_.empty() ? 0 : known_[rank][lane]);
}

void Order::meet(int warp, unsigned lanes, bool whole_warp, bool orders_memory) {
  const auto for_ranks = [&](auto visit) {
    for (unsigned left = lanes; left != 0; left &= left - 1)
      visit(warp * kLanes + first_lane(left));
  };
  Time acquired = 0;
  for_ranks([&](int rank) { acquired = max(acquired, threads_[rank].acquired); });
  if (acquired != 0) for_ranks([&](int rank) { threads_[rank].acquired = acquired; });
  if (!orders_memory) return;

  ++now_;
  if (whole_warp) {
    warp_synced_[warp] = now_;
    return;
  }
  known_.resize(threads_.size());
  std::array<Time, kLanes> joined{};
  for_ranks([&](int rank) {
    for (int lane = 0; lane < kLanes; ++lane) joined[lane] = max(joined[lane], known_[rank][lane]);
    joined[rank % kLanes] = now_;
  });
  for_ranks([&](int rank) { known_[rank] = joined; });
}

void Order::fence(int rank, bool device_wide) {
  ++now_;
  const int first = rank / kLanes * kLanes;
  for (int other = first; other < min(first + kLanes, static_cast<int>(threads_.size())); ++other) {
    ThreadState& thread = threads_[other];
    const Time before = other == rank ? now_ : known(rank, other - first);
    thread.published_to_block = max(thread.published_to_block, before);
    if (device_wide) thread.published = max(thread.published, before);
  }
  if (device_wide) all_published_ = barrier_;
}

std::uint64_t Order::block_at(Time time) const {
  return std::ranges::upper_bound(block_starts_, time) - block_starts_.begin() - 1;
}

// A fence after the earlier access, and any atomic or volatile read before the later one, are taken
// for a hand-over. Which flag was read, and with what value, is not followed.
bool Order::precedes_by_warp_or_fence(Stamp earlier, int rank) const {
  const Time time = earlier.time;
  const auto other = static_cast<int>(earlier.rank);
  if (time >= start_ && other / kLanes == rank / kLanes && time < known(rank, other % kLanes)) {
    return true;
  }
  if (max(threads_[rank].acquired, all_acquired_) <= time) return false;
  if (earlier.strong != 0) return true;
  if (time >= start_) return time < threads_[other].published_to_block;
  const auto after = std::ranges::upper_bound(fenced_, time, {}, &FencedBlock::start);
  if (after == fenced_.begin()) return false;
  const FencedBlock& block = *(after - 1);
  return time < block.all_published ||
         (other < std::ssize(block.published) && time < block.published[other]);
}

}  // namespace kwb::cpu
