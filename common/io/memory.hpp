#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <string>
#include <vector>

namespace kwb::io {

// Faulting in small pages takes longer than reading a binary file.
void prefer_huge_pages(void* block, std::size_t bytes);

[[noreturn]] void refuse_block(double bytes, const std::string& name);

// Makes room for `count` items of the input `name`, or says how much memory was lacking. The room
// costs no physical memory until it is filled.
template <class T>
void reserve(std::vector<T>& items, std::uint64_t count, const std::string& name) {
  try {
    if (count > items.max_size()) throw std::bad_alloc();
    items.reserve(count);
  } catch (const std::bad_alloc&) {
    refuse_block(static_cast<double>(count) * sizeof(T), name);
  }
  prefer_huge_pages(items.data(), items.capacity() * sizeof(T));
}

}  // namespace kwb::io
