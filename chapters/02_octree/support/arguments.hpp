#pragma once

#include <string>

#include "chapters/02_octree/octree.hpp"
#include "common/base/error.hpp"

namespace kwb::octree {

inline void require_array(const void* array, std::size_t count, const std::string& name) {
  require_count(count, name);
  if (count > 0 && array == nullptr) throw InputError("The pointer to the " + name + " is null.");
}

}  // namespace kwb::octree
