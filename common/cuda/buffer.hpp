#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "common/cuda/device.hpp"

namespace kwb {

// `count * element_bytes`, or OutOfMemory where that would wrap.
std::size_t checked_bytes(std::size_t count, std::size_t element_bytes);

template <class T>
std::vector<T> download(const T* device, std::size_t count) {
  std::vector<T> host(count);
  copy_to_host(host.data(), device, count * sizeof(T));
  return host;
}

// An array in device memory that frees itself.
template <class T>
class DeviceBuffer {
 public:
  DeviceBuffer() = default;
  explicit DeviceBuffer(std::size_t count) { resize(count); }
  explicit DeviceBuffer(const std::vector<T>& host) : DeviceBuffer(host.size()) {
    copy_to_device(data(), host.data(), bytes());
  }

  // Keeps the allocation where it is large enough. Otherwise the contents are lost.
  void resize(std::size_t count) {
    if (count > capacity()) {
      memory_.reset();  // first, so that old and new need not fit together
      memory_.reset(static_cast<T*>(device_allocate(checked_bytes(count, sizeof(T)))));
      capacity_ = count;
    }
    size_ = count;
  }

  [[nodiscard]] T* data() const { return memory_.get(); }
  [[nodiscard]] std::size_t size() const { return memory_ ? size_ : 0; }
  [[nodiscard]] std::size_t capacity() const { return memory_ ? capacity_ : 0; }
  [[nodiscard]] std::size_t bytes() const { return size() * sizeof(T); }

  void fill(unsigned char byte) const { fill_bytes(data(), byte, capacity() * sizeof(T)); }
  [[nodiscard]] std::vector<T> to_host() const { return download(data(), size()); }

 private:
  struct Free {
    void operator()(T* memory) const { device_free(memory); }
  };

  std::unique_ptr<T, Free> memory_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace kwb
