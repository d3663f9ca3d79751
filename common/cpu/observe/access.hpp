#pragma once

#include "common/cpu/report/findings.hpp"

namespace kwb::cpu {

struct Access {
  std::uintptr_t address;
  std::size_t bytes;
  std::size_t width;  // of each instruction that a GPU would need for it; 0 if unknown
  Operation operation;
  bool is_volatile;
};

}  // namespace kwb::cpu
