// Groups the accesses of lanes at equal positions into requests, and adds up their costs.
#pragma once

#include <memory>

#include "common/cpu/observe/access.hpp"
#include "common/cpu/observe/regions.hpp"
#include "common/cpu/observe/request.hpp"
#include "common/cpu/runtime/block.hpp"

namespace kwb::cpu {

class Counter {
 public:
  explicit Counter(int threads) : held_(threads) {}

  void count(const Access& access, const Region& region, const Thread& thread, SiteId site);
  void count_barrier(SiteId site) { ++tally(site).barriers; }

  // After a barrier or a fence the compiler loads everything again.
  void forget(int rank) { held_[rank].count = 0; }

  // Call it when no lane of the warp can join its open requests any more.
  void close_requests(int warp);

  [[nodiscard]] std::map<SiteId, SiteCounts> totals(double scale) const;

 private:
  // Whether a load finds its value in a register, and which instruction put it there.
  enum Repeat : unsigned char { kFresh, kOfOtherSite, kOfSameSite };

  struct Request {
    std::uint64_t key;
    SiteId site;
    unsigned lanes;
    Space space;
    Operation operation;
    Repeat repeat;
    std::size_t bytes;
    std::size_t width;
    std::uintptr_t array;
    LaneAddresses addresses;
  };

  // A hash table that is emptied often.
  struct OpenRequests {
    std::vector<Request> requests;
    std::vector<std::uint32_t> slots = std::vector<std::uint32_t>(64);  // an index + 1, or 0
    std::size_t next = 0;  // lanes mostly make the same requests in the same order

    std::uint32_t& slot(std::uint64_t key);
    Request& find_or_add(std::uint64_t key);
    void clear();
  };

  // The values that a thread has loaded or stored lately.
  struct Held {
    struct Value {
      Range range;
      SiteId site;
      Space space;
    };
    std::array<Value, 12> values;
    std::size_t count = 0;
  };

  // The compiler merges a load only if it can prove the repeat, so only if it always is one.
  struct Tally {
    std::array<Counts, 3> by_repeat{};
    bool ever_fresh = false;
    bool ever_moved = false;  // to another address, with nothing to make it load again
    std::uint64_t barriers = 0;
    std::uint64_t requests = 0;
    std::optional<WarpMap> warp;
  };

  Tally& tally(SiteId site);
  Repeat find_repeat(const Access& access, Space space, int rank, SiteId site);
  void close(Request& request);

  std::array<OpenRequests, kMaxThreads / kLanes> open_;
  std::vector<Held> held_;
  std::vector<std::unique_ptr<Tally>> tallies_;
};

}  // namespace kwb::cpu
