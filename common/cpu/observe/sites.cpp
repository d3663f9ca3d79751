#include "common/cpu/observe/sites.hpp"

#include <execinfo.h>

#include <unordered_map>

namespace kwb::cpu {
namespace {

template <class Stack>
SiteId number(std::uint64_t key, Stack stack) {
  static auto* const numbers = new std::unordered_map<std::uint64_t, SiteId>;
  std::vector<CallStack>& sites = Findings::get().sites;
  if (const auto found = numbers->find(key); found != numbers->end()) return found->second;
  if (sites.size() >> kSiteBits != 0) return kNoSite;
  sites.push_back(stack());
  return (*numbers)[key] = static_cast<SiteId>(sites.size() - 1);
}

}  // namespace

SiteId SiteNumbers::find(std::uint64_t key, std::uintptr_t address, const Position& position) {
  return number(key, [&] {
    CallStack stack = position.callers();
    stack.insert(stack.begin(), address);
    return stack;
  });
}

SiteId SiteNumbers::of_host() {
  std::array<void*, 16> frames{};
  const int depth = backtrace(frames.data(), frames.size());
  CallStack stack;
  std::uint64_t key = 0;
  for (int frame = 0; frame < depth; ++frame) {
    stack.push_back(reinterpret_cast<std::uintptr_t>(frames[frame]));
    key = mix(key, stack.back());
  }
  return number(key, [&] { return stack; });
}

}  // namespace kwb::cpu
