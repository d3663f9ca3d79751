#include "common/cpu/observe/races.hpp"

namespace kwb::cpu {
namespace {

const void* pointer_to(std::uintptr_t address) {
  return reinterpret_cast<const void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

// Whether two accesses, of which `other` is no plain write, need an order.
bool conflict(Stamp mine, Stamp other, bool shared) {
  if (mine.strong != 0 && other.strong != 0) return false;
  if (mine.writes != 0 && mine.strong == 0) return true;
  // A plain look at a global word that atomics change is how compare-and-swap loops start.
  return shared && (mine.writes != 0 || other.writes != 0);
}

const char* hint_for(bool other_block, bool same_warp, bool both_write, bool is_volatile) {
  if (other_block) {
    return "Blocks run in no fixed order. Give each its own elements, use an atomic, or split the "
           "kernel in two. To hand data over, write it, call __threadfence(), then raise a flag.";
  }
  if (both_write) {
    return "Let one thread write, use an atomic, or put a barrier between the two writes.";
  }
  if (same_warp && is_volatile) {
    return "`volatile` does not keep lanes in step. Exchange with __shfl_sync, or put "
           "__syncwarp() between the write and the read.";
  }
  return same_warp
             ? "Put __syncwarp() between the two accesses, or __syncthreads() if other "
               "warps take part. If both update one value, use an atomic."
             : "Put __syncthreads() between the two accesses. A loop that reuses a tile needs "
               "two: after it is filled, and after it is read.";
}

}  // namespace

void Races::check(const Access& access, const Region& region, int rank, SiteId site) {
  const bool shared = region.kind == Region::Kind::kShared;
  const bool writes = access.operation != Operation::kLoad;
  const bool strong = access.operation == Operation::kAtomic || (access.is_volatile && !shared);
  if (writes) settle();
  if (strong && access.operation != Operation::kStore) order_.acquire(rank);
  const Stamp mine{order_.now(), static_cast<std::uint64_t>(rank), site, writes, strong};
  if (!writes && note_plain_read(access, shared, mine)) return;
  if (shared) {
    check_cells<true>(access, region, mine);
  } else {
    check_cells<false>(access, region, mine);
  }
}

// 0 if a barrier lies between; else 1 for the same thread, and more for warp, block and grid.
inline int Races::distance(Stamp earlier, Stamp mine, Time oldest) const {
  if (earlier.time < order_.block_start()) return earlier.time < oldest ? 0 : 4;
  if (earlier.time < order_.last_barrier()) return 0;
  if (earlier.rank == mine.rank) return 1;
  return earlier.rank / kLanes == mine.rank / kLanes ? 2 : 3;
}

inline void Races::keep(Cell& cell, Stamp mine, Time oldest) const {
  if (distance(cell.latest, mine, oldest) >= distance(cell.farthest, mine, oldest)) {
    cell.farthest = cell.latest;
  }
  cell.latest = mine;
}

// Most accesses read an input, or a tile that was filled before the last barrier. Returns false,
// having done nothing, for any other.
inline bool Races::note_plain_read(const Access& access, bool shared, Stamp mine) {
  if (access.address % Shadow::kPageBytes + access.bytes > Shadow::kPageBytes) return false;
  const std::span<Cell> cells = (shared ? shared_ : global_).cells(access.address, access.bytes);
  const Time start = order_.block_start();
  for (const Cell& cell : cells) {
    const Time written = cell.write.time;
    const bool settled = written >= start && written < order_.last_barrier();
    if (shared ? !settled || cell.latest.writes != 0 || cell.farthest.writes != 0
               : !settled && written != 0) {
      return false;
    }
  }
  for (Cell& cell : cells) keep(cell, mine, shared ? start : 1);
  return true;
}

template <bool kShared>
void Races::check_cells(const Access& access, const Region& region, Stamp mine) {
  const Time oldest = kShared ? order_.block_start() : 1;
  const auto rank = static_cast<int>(mine.rank);
  const bool plain_write = mine.writes != 0 && mine.strong == 0;
  Stamp rival{};
  bool written = false;
  const std::uintptr_t end = access.address + access.bytes;
  for (std::uintptr_t at = access.address; at < end;) {
    const std::size_t bytes = min(end - at, Shadow::kPageBytes - at % Shadow::kPageBytes);
    for (Cell& cell : (kShared ? shared_ : global_).cells(at, bytes)) {
      if (cell.write.time >= oldest) {
        written = true;
        if (rival.time == 0 && !order_.precedes(cell.write, rank)) rival = cell.write;
      }
      if (kShared || plain_write) {
        for (const Stamp other : {cell.latest, cell.farthest}) {
          if (other.time < oldest) continue;
          written = written || other.writes != 0;
          if (conflict(mine, other, kShared) && !order_.precedes(other, rank)) rival = other;
        }
      }
      if (plain_write) {
        cell = {mine, {}, {}};
        continue;
      }
      keep(cell, mine, oldest);
    }
    at += bytes;
  }
  // Any one written byte will do, because a struct's padding is never written.
  if (kShared && !written && !plain_write) report_uninitialised(access, region, mine);
  if (rival.time != 0) suspect({access, region, mine, rival});
}

void Races::suspect(const Race& race) {
  const bool plain_writes = race.access.operation == Operation::kStore && race.theirs.writes != 0 &&
                            race.theirs.strong == 0;
  if (!plain_writes || race.access.bytes > sizeof(Suspect::before)) return report(race);
  suspect_ = {race, {}};
  memcpy(suspect_->before.data(), pointer_to(race.access.address), race.access.bytes);
}

void Races::judge_suspect() {
  const Access& access = suspect_->race.access;
  if (memcmp(suspect_->before.data(), pointer_to(access.address), access.bytes) != 0) {
    report(suspect_->race);
  }
  suspect_.reset();
}

void Races::report(const Race& race) const {
  const Stamp mine = race.mine;
  const Stamp theirs = race.theirs;
  const bool shared = race.region.kind == Region::Kind::kShared;
  const HazardKind kind = shared ? HazardKind::kSharedRace : HazardKind::kGlobalRace;
  reporter_.report(kind, mine.site, theirs.site, [&] {
    const std::uint64_t my_block = order_.block_at(mine.time);
    const std::uint64_t their_block = order_.block_at(theirs.time);
    return Reporter::Words{
        capitalised(reporter_.thread(mine.rank, my_block)) + " " +
            Reporter::action(race.access, race.region) + ", and " +
            reporter_.thread(theirs.rank, their_block) +
            (theirs.writes != 0 ? " writes" : " reads") + " there, in no fixed order.",
        hint_for(my_block != their_block, mine.rank / kLanes == theirs.rank / kLanes,
                 mine.writes != 0 && theirs.writes != 0, race.access.is_volatile),
        theirs.writes != 0 ? "the other thread's write" : "the other thread's read"};
  });
}

void Races::report_uninitialised(const Access& access, const Region& region, Stamp mine) const {
  reporter_.report(HazardKind::kUninitialisedShared, mine.site, kNoSite, [&] {
    return Reporter::Words{
        capitalised(reporter_.thread(mine.rank, order_.block_at(mine.time))) + " " +
            Reporter::action(access, region) + ", which no thread of the block has written.",
        "Shared memory starts with whatever was there. Fill it first, at the edge of the input "
        "too, then call __syncthreads()."};
  });
}

}  // namespace kwb::cpu
