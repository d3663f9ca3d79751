// Says what an address belongs to, during one launch.
#pragma once

#include <string>

#include "common/cpu/report/report.hpp"
#include "common/cpu/runtime/device.hpp"
#include "common/cpu/runtime/shared.hpp"

namespace kwb::cpu {

struct Range {
  std::uintptr_t start = 0;
  std::size_t bytes = 0;

  [[nodiscard]] bool holds(std::uintptr_t address) const { return address - start < bytes; }
  [[nodiscard]] bool holds(std::uintptr_t address, std::size_t size) const {
    return holds(address) && size <= bytes - (address - start);
  }
};

// An array, or a part of the program.
struct Region : Range {
  enum class Kind : unsigned char { kGlobal, kShared, kUnwatched, kOtherDevice, kUnknown };

  Kind kind = Kind::kUnknown;
  const char* name = nullptr;
  std::size_t gap = 0;  // harmless bytes on both sides

  [[nodiscard]] std::string describe() const;
};

class Regions {
 public:
  explicit Regions(const Launch& launch);

  // The built-in variables and the kernel's arguments.
  [[nodiscard]] bool is_built_in(std::uintptr_t address) const {
    return thread_locals_.holds(address) || arguments_.holds(address);
  }

  // The region that holds `address`, else an array that it has probably overrun. `hint` is any
  // number that is often the same for the same region.
  const Region& find(std::uintptr_t address, std::size_t hint) {
    Region& recent = recent_[hint % recent_.size()];
    if (!recent.holds(address)) recent = search(address);
    return recent;
  }

  // Of the arrays that the launch has used.
  [[nodiscard]] std::size_t static_shared_bytes() const;

 private:
  Region search(std::uintptr_t address);
  Region search_shared(std::uintptr_t address);
  [[nodiscard]] Region search_allocations(std::uintptr_t address) const;

  std::size_t dynamic_bytes_;
  Range thread_locals_;
  Range arguments_;
  std::vector<Range> program_;
  std::vector<Allocation> allocations_;
  std::vector<const SharedDeclaration*> used_;
  std::array<Region, 128> recent_{};
};

}  // namespace kwb::cpu
