#include "common/cpu/observe/waits.hpp"

#include <algorithm>

#include "common/cpu/observe/sites.hpp"

namespace kwb::cpu {
namespace {

constexpr const char* kMaskHint =
    "A mask must name exactly the lanes that make the call. Keep all 32 in it, with a neutral "
    "value "
    "in those without work, or take the mask from __ballot_sync before the branch.";

}  // namespace

void Waits::begin_block(std::uint64_t index) {
  index_ = index;
  ++progress_;
  for (State& thread : threads_) thread.returned = false;
}

bool Waits::is_alive(int rank) const {
  return (block_.warp(rank / kLanes).alive >> rank % kLanes & 1) != 0;
}

// Where the thread waits. For one that has ended, the launch.
SiteId Waits::site_of(int rank) const {
  if (!is_alive(rank)) return kNoSite;
  const Thread& thread = block_.thread(rank);
  return SiteNumbers::of(thread.waits_at, thread.position);
}

SiteId Waits::check_barrier() const {
  int first = 0;
  while (!is_alive(first)) ++first;
  const SiteId site = site_of(first);
  for (int rank = 0; rank < block_.thread_count(); ++rank) {
    const bool alive = is_alive(rank);
    if (alive ? site_of(rank) == site : threads_[rank].returned) continue;
    reporter_.report(HazardKind::kDivergentBarrier, site, site_of(rank), [&] {
      return Reporter::Words{
          capitalised(name(first)) + " waits at this barrier, but " + name(rank) +
              (alive ? " waits at another." : " has gone past it."),
          "Every thread of a block must reach the same __syncthreads(), as often as the others. "
          "Move it out of the branch, or give the loop the same bounds in all threads.",
          alive ? "the other barrier" : "the launch"};
    });
    break;
  }
  return site;
}

void Waits::check_meeting(int warp, unsigned lanes) const {
  if (lanes == ~0U) return;
  const int base = warp * kLanes;
  for (unsigned left = lanes; left != 0; left &= left - 1) {
    const int rank = base + first_lane(left);
    const Meeting& meeting = block_.thread(rank).meeting;
    const unsigned source = 1U << meeting.source_lane;
    // A shift past the edge of a partial mask is usual; the result is then ignored.
    if (meeting.operation == WarpOperation::kShuffle && (lanes & source) == 0 &&
        (!meeting.shifts || (meeting.mask & source) != 0)) {
      return reporter_.report(HazardKind::kWrongMask, site_of(rank), kNoSite, [&] {
        return Reporter::Words{
            capitalised(name(rank)) + " reads from lane " + std::to_string(meeting.source_lane) +
                ", which takes no part in this shuffle. The mask is " + hexadecimal(meeting.mask) +
                "; the lanes that call are " + hexadecimal(lanes) + ".",
            kMaskHint};
      });
    }
  }
  const int first = base + first_lane(lanes);
  const unsigned mask = block_.thread(first).meeting.mask;
  for (unsigned absent = mask & ~lanes; absent != 0; absent &= absent - 1) {
    const int rank = base + first_lane(absent);
    if (rank >= block_.thread_count() || threads_[rank].returned) continue;
    return reporter_.report(HazardKind::kWrongMask, site_of(first), kNoSite, [&] {
      return Reporter::Words{"The mask " + hexadecimal(mask) + " names " + name(rank) +
                                 ", which has gone past this call.",
                             kMaskHint};
    });
  }
}

void Waits::report_lane_outside_mask(const Thread& thread) const {
  reporter_.report(HazardKind::kWrongMask, site_of(thread.rank), kNoSite, [&] {
    return Reporter::Words{capitalised(name(thread.rank)) + " makes this call, but its mask " +
                               hexadecimal(thread.meeting.mask) + " leaves it out.",
                           kMaskHint};
  });
}

void Waits::report_deadlock() const {
  int warp = 0;
  while (block_.warp(warp).meeting == 0) ++warp;
  const Warp& lanes = block_.warp(warp);
  const int waiting = warp * kLanes + first_lane(lanes.meeting);
  const Meeting& wanted = block_.thread(waiting).meeting;
  for (unsigned left = wanted.mask & lanes.alive; left != 0; left &= left - 1) {
    const Thread& other = block_.thread(warp * kLanes + first_lane(left));
    const bool at_barrier = (lanes.at_barrier & other.bit()) != 0;
    if (!at_barrier && other.meeting.mask == wanted.mask &&
        other.meeting.operation == wanted.operation) {
      continue;
    }
    return reporter_.report(HazardKind::kDeadlock, site_of(waiting), site_of(other.rank), [&] {
      return Reporter::Words{capitalised(name(waiting)) + " waits for the lanes of its mask " +
                                 hexadecimal(wanted.mask) + ", but " + name(other.rank) +
                                 (at_barrier ? " waits at a barrier."
                                             : " waits in another call or with another mask."),
                             kMaskHint, "where the other thread waits"};
    });
  }
}

void Waits::report_endless_spin(const Thread& thread, SiteId site, bool is_plain) const {
  SiteId barrier = kNoSite;
  for (int warp = 0; warp < block_.warp_count() && barrier == kNoSite; ++warp) {
    const unsigned waiting = block_.warp(warp).at_barrier;
    if (waiting != 0) barrier = site_of(warp * kLanes + first_lane(waiting));
  }
  reporter_.report(HazardKind::kDeadlock, site, barrier, [&] {
    return Reporter::Words{
        capitalised(name(thread.rank)) + " spins on a value that no running thread changes.",
        std::string("Wait only for a thread that is sure to run: not one behind a barrier, or in a "
                    "later block, which may not start until this one ends.") +
            (is_plain ? " Read a flag through `volatile` or an atomic." : ""),
        barrier == kNoSite ? "the launch" : "where other threads wait"};
  });
}

}  // namespace kwb::cpu
