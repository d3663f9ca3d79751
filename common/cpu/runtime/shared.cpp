#include "common/cpu/runtime/shared.hpp"

#include <sys/mman.h>

#include <new>

#include "common/cpu/runtime/block.hpp"

namespace kwb::cpu {
namespace {

constexpr SharedDeclaration kDynamic{"the dynamic shared array", SharedMemory::kMostDynamicBytes};
constexpr std::size_t kAlignment = 1024;
constexpr int kGarbage = 0xA5;  // so that no kernel comes to rely on zeros

}  // namespace

SharedMemory& SharedMemory::get() {
  static thread_local SharedMemory memory;
  return memory;
}

SharedMemory::SharedMemory() : arrays_{{&kDynamic, kGap}} {
  void* memory = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  base_ = static_cast<char*>(memory);
  memset(base_ + kGap, kGarbage, kDynamic.bytes);
}

SharedMemory::~SharedMemory() { munmap(base_, kBytes); }

char* SharedMemory::place(const SharedDeclaration& declaration) {
  for (const Array& array : arrays_) {
    if (array.declaration == &declaration) return base_ + array.offset;
  }
  const std::size_t end = arrays_.back().offset + arrays_.back().declaration->bytes;
  const std::size_t offset = (end + kGap + kAlignment - 1) / kAlignment * kAlignment;
  if (offset + declaration.bytes + kGap > kBytes) return nullptr;
  arrays_.push_back({&declaration, offset});
  return static_cast<char*>(memset(base_ + offset, kGarbage, declaration.bytes));
}

void* static_shared(const SharedDeclaration& declaration) {
  Thread* const thread = current_thread;
  current_thread = nullptr;
  char* const address = SharedMemory::get().place(declaration);
  current_thread = thread;
  if (address == nullptr && thread != nullptr)
    current_block->fail(*current_thread, cudaErrorLaunchOutOfResources);
  return address;
}

void* dynamic_shared() { return SharedMemory::get().base() + SharedMemory::kGap; }

}  // namespace kwb::cpu
