#include "common/io/memory.hpp"

#include <sys/mman.h>

#include <memory>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace kwb::io {

void prefer_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  if (std::align(kHugePage, kHugePage, block, bytes) != nullptr) {
    madvise(block, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
#endif
}

void refuse_block(double bytes, const std::string& name) {
  throw OutOfMemory("Not enough memory to read " + name + ": it needs a block of " +
                    human_bytes(bytes) + ".");
}

}  // namespace kwb::io
