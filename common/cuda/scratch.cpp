#include "common/cuda/scratch.hpp"

namespace kwb {

std::size_t Scratch::bytes() const {
  std::size_t total = 0;
  for (const auto& array : arrays_) total += array.capacity();
  return total;
}

void Scratch::poison(unsigned char byte) {
  poison_ = byte;
  for (std::size_t index = next_; index < arrays_.size(); ++index) arrays_[index].fill(byte);
}

void* Scratch::take_bytes(std::size_t bytes) {
  if (next_ == arrays_.size()) arrays_.emplace_back();
  DeviceBuffer<std::byte>& array = arrays_[next_];
  const bool grows = bytes > array.capacity();
  array.resize(bytes);
  if (grows && poison_) array.fill(*poison_);
  ++next_;
  return array.data();
}

}  // namespace kwb
