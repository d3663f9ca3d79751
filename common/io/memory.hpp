#pragma once

#include <cstdint>
#include <new>
#include <string>
#include <vector>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace kwb::io {

// Makes room for `count` items of the input `name`, or says how much memory was lacking. The room
// costs no physical memory until it is filled.
template <class T>
void reserve(std::vector<T>& items, std::uint64_t count, const std::string& name) {
  try {
    if (count > items.max_size()) throw std::bad_alloc();
    items.reserve(count);
  } catch (const std::bad_alloc&) {
    throw OutOfMemory("Not enough memory to read " + name + ": it needs a block of " +
                      human_bytes(static_cast<double>(count) * sizeof(T)) + ".");
  }
}

}  // namespace kwb::io
