#include "common/cpu/observe/regions.hpp"

#include <link.h>

#include <algorithm>

#include "common/base/text.hpp"

namespace kwb::cpu {
namespace {

struct Program {
  Range thread_locals;  // the calling thread's
  std::vector<Range> constants;
  std::vector<Range> variables;
};

Program find_program() {
  Program program;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* out) {
        Program& found = *static_cast<Program*>(out);
        for (int index = 0; index < info->dlpi_phnum; ++index) {
          const auto& segment = info->dlpi_phdr[index];
          const Range range{info->dlpi_addr + segment.p_vaddr, segment.p_memsz};
          if (segment.p_type == PT_TLS) {
            found.thread_locals = {reinterpret_cast<std::uintptr_t>(info->dlpi_tls_data),
                                   range.bytes};
          } else if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0) {
            found.variables.push_back(range);
          } else if (segment.p_type == PT_LOAD || segment.p_type == PT_GNU_RELRO) {
            found.constants.push_back(range);
          }
        }
        return 1;  // the program comes first, and its libraries do not matter
      },
      &program);
  return program;
}

bool any_holds(const std::vector<Range>& ranges, std::uintptr_t address) {
  return std::ranges::any_of(ranges, [&](const Range& range) { return range.holds(address); });
}

std::size_t distance(const Range& range, std::uintptr_t address) {
  if (range.holds(address)) return 0;
  return address < range.start ? range.start - address : address - range.start - range.bytes + 1;
}

Region region_of(const Allocation& allocation) {
  Region region{
      {allocation.start, allocation.bytes}, Region::Kind::kGlobal, nullptr, Allocation::kGap};
  if (allocation.variable != nullptr) {
    region.name = allocation.variable->name;
    region.gap = 0;
    if (allocation.variable->constant) region.kind = Region::Kind::kUnwatched;
  } else if (allocation.type == cudaMemoryTypeDevice && !can_reach(allocation.device)) {
    region.kind = Region::Kind::kOtherDevice;
  }
  return region;
}

}  // namespace

std::string Region::describe() const {
  const std::string size = " of " + with_commas(bytes) + " bytes";
  if (kind == Kind::kShared && name == nullptr) return "the dynamic shared array" + size;
  if (name == nullptr) return "an allocation" + size;
  return (kind == Kind::kShared ? "the shared array `" : "`") + std::string(name) + "`" + size;
}

Regions::Regions(const Launch& launch)
    : dynamic_bytes_(launch.shape.shared_bytes),
      arguments_{reinterpret_cast<std::uintptr_t>(launch.arguments), launch.argument_bytes},
      allocations_(allocations()) {
  static thread_local const Program program = find_program();
  thread_locals_ = program.thread_locals;
  program_ = program.constants;
  // A kernel may have static variables of its own, but is not to be given a host's variable.
  for (std::size_t at = 0; at + sizeof(std::uintptr_t) <= arguments_.bytes; at += sizeof at) {
    std::uintptr_t word = 0;
    memcpy(&word, static_cast<const char*>(launch.arguments) + at, sizeof word);
    if (any_holds(program.variables, word) && !any_holds(program.constants, word) &&
        !search_allocations(word).holds(word)) {
      return;
    }
  }
  program_.insert(program_.end(), program.variables.begin(), program.variables.end());
}

Region Regions::search(std::uintptr_t address) {
  const Range shared{reinterpret_cast<std::uintptr_t>(SharedMemory::get().base()),
                     SharedMemory::kBytes};
  if (shared.holds(address)) return search_shared(address);
  Region nearest = search_allocations(address);
  if (nearest.holds(address)) return nearest;
  if (any_holds(program_, address)) {
    // No more than this, because a __device__ variable may follow.
    return {{address, 256 - address % 256}, Region::Kind::kUnwatched};
  }
  return distance(nearest, address) <= nearest.gap ? nearest : Region{};
}

Region Regions::search_shared(std::uintptr_t address) {
  const SharedMemory& memory = SharedMemory::get();
  Region nearest;
  const SharedDeclaration* declaration = nullptr;
  for (const SharedMemory::Array& array : memory.arrays()) {
    const bool dynamic = &array == &memory.arrays().front();
    const Region region{{reinterpret_cast<std::uintptr_t>(memory.base()) + array.offset,
                         dynamic ? dynamic_bytes_ : array.declaration->bytes},
                        Region::Kind::kShared,
                        dynamic ? nullptr : array.declaration->name,
                        SharedMemory::kGap};
    if (dynamic || distance(region, address) < distance(nearest, address)) {
      nearest = region;
      declaration = dynamic ? nullptr : array.declaration;
    }
    // What a launch has not asked for is still the dynamic array's.
    if (dynamic && Range{region.start, SharedMemory::kMostDynamicBytes}.holds(address)) break;
  }
  if (declaration != nullptr && std::ranges::find(used_, declaration) == used_.end()) {
    used_.push_back(declaration);
  }
  return nearest;
}

Region Regions::search_allocations(std::uintptr_t address) const {
  const auto after = std::ranges::upper_bound(allocations_, address, {}, &Allocation::start);
  const Region below = after == allocations_.begin() ? Region{} : region_of(*(after - 1));
  const Region above = after == allocations_.end() ? Region{} : region_of(*after);
  return distance(below, address) <= distance(above, address) ? below : above;
}

std::size_t Regions::static_shared_bytes() const {
  std::size_t bytes = 0;
  for (const SharedDeclaration* declaration : used_) bytes += declaration->bytes;
  return bytes;
}

}  // namespace kwb::cpu
