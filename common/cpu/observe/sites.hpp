#pragma once

#include "common/cpu/report/findings.hpp"
#include "common/cpu/runtime/position.hpp"

namespace kwb::cpu {

constexpr int kSiteBits = 18;

// Numbers the instructions that kernels reach, and keeps their call stacks in the findings.
class SiteNumbers {
 public:
  static SiteId of(std::uintptr_t address, const Position& position) {
    const std::uint64_t key = mix(position.calls(), address);
    Entry& entry = cache[key % cache.size()];
    if (entry.key != key) entry = {key, find(key, address, position)};
    return entry.site;
  }

  // The host code that has called the runtime.
  static SiteId of_host();

 private:
  struct Entry {
    std::uint64_t key;
    SiteId site;
  };

  static SiteId find(std::uint64_t key, std::uintptr_t address, const Position& position);

  static inline std::array<Entry, 4096> cache{};
};

}  // namespace kwb::cpu
