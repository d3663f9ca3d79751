#include "common/cpu/observe/reporter.hpp"

#include <cctype>
#include <cinttypes>

namespace kwb::cpu {
namespace {

std::string coordinates(std::uint64_t index, dim3 size) {
  std::string text = std::to_string(index % size.x);
  if (size.y == 1 && size.z == 1) return text;
  text += ", " + std::to_string(index / size.x % size.y);
  if (size.z > 1) text += ", " + std::to_string(index / size.x / size.y);
  return "(" + text + ")";
}

}  // namespace

std::string Reporter::thread(int rank, std::uint64_t block) const {
  return "thread " + coordinates(rank, launch_.shape.block) + " of block " +
         coordinates(block, launch_.shape.grid);
}

std::string Reporter::action(const Access& access, const Region& region) {
  constexpr std::array kVerbs{"reads ", "writes ", "atomically updates "};
  const std::string what = kVerbs.at(static_cast<int>(access.operation)) +
                           std::to_string(access.bytes) + (access.bytes == 1 ? " byte" : " bytes");
  if (region.kind == Region::Kind::kUnknown) return what + " at " + hexadecimal(access.address);
  const auto offset = static_cast<std::int64_t>(access.address - region.start);
  return what + " at offset " + std::to_string(offset) + " of " + region.describe();
}

std::string capitalised(std::string text) {
  text[0] = static_cast<char>(std::toupper(text[0]));
  return text;
}

std::string hexadecimal(std::uint64_t value) {
  std::array<char, 20> text{};
  snprintf(text.data(), text.size(), "0x%08" PRIx64, value);
  return text.data();
}

}  // namespace kwb::cpu
