// What the host code of a stand-alone program does wrong: on a GPU's host it would crash or fail,
// but here device memory is ordinary memory.
#pragma once

#include "common/cpu/observe/access.hpp"

namespace kwb::cpu {

struct HostChecks {
  static void enable();
  // Reports an access to memory from cudaMalloc.
  static void check(const Access& access);
};

}  // namespace kwb::cpu
