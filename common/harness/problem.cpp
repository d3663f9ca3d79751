#include "common/harness/problem.hpp"

#include <algorithm>
#include <cstring>

namespace kwb {

VariantList Problem::resolve(const VariantList& asked) const {
  VariantList resolved;
  for (const VariantInfo* variant : asked) {
    const VariantInfo* runs = &runs_as(*variant);
    if (std::find(resolved.begin(), resolved.end(), runs) == resolved.end())
      resolved.push_back(runs);
  }
  return resolved;
}

std::vector<std::string> Problem::stages(const VariantInfo& /*variant*/) const {
  return {std::string(kTotal)};
}

void Problem::poison_outputs(unsigned char byte) {
  for (const auto& output : outputs_) output.fill(byte);
}

bool Problem::inputs_unchanged() const {
  constexpr std::size_t kPieceBytes = std::size_t{16} << 20;  // no second copy of a large input
  std::vector<std::byte> piece;
  for (const auto& [host, device] : inputs_) {
    for (std::size_t offset = 0; offset < device.size(); offset += kPieceBytes) {
      piece.resize(std::min(kPieceBytes, device.size() - offset));
      copy_to_host(piece.data(), device.data() + offset, piece.size());
      const std::byte* original = static_cast<const std::byte*>(host) + offset;
      if (std::memcmp(piece.data(), original, piece.size()) != 0) return false;
    }
  }
  return true;
}

const void* Problem::add_input_bytes(const void* host, std::size_t bytes) {
  inputs_.push_back({host, DeviceBuffer<std::byte>(bytes)});
  copy_to_device(inputs_.back().device.data(), host, bytes);
  return inputs_.back().device.data();
}

}  // namespace kwb
