#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <typeindex>
#include <vector>

#include "common/cuda/buffer.hpp"

namespace kwb {

// Temporary device memory that is kept from call to call. The nth array taken after a rewind reuses
// the nth allocation, so a repeated call allocates nothing. The arrays are separate allocations, so
// that `inspect` and compute-sanitizer see an overrun of any of them. Use one Scratch on one device
// and one stream at a time.
class Scratch {
 public:
  // Uninitialised, aligned to 256 bytes, and valid until a rewind to before it.
  template <class T>
  T* take(std::size_t count) {
    return static_cast<T*>(take_bytes(checked_bytes(count, sizeof(T))));
  }

  // Its one T, which is made on first use and outlives every rewind.
  template <class T>
  T& kept() {
    std::shared_ptr<void>& object = kept_[typeid(T)];
    if (!object) object = std::make_shared<T>();
    return *static_cast<T*>(object.get());
  }

  // The caller of a variant rewinds before each call.
  void rewind(std::size_t to_mark = 0) { next_ = to_mark; }
  [[nodiscard]] std::size_t mark() const { return next_; }

  // All that is held now.
  [[nodiscard]] std::size_t bytes() const;

  // Fills every array after the current mark with `byte`, and those allocated later too.
  void poison(unsigned char byte);

 private:
  void* take_bytes(std::size_t bytes);

  std::vector<DeviceBuffer<std::byte>> arrays_;
  std::map<std::type_index, std::shared_ptr<void>> kept_;
  std::size_t next_ = 0;
  std::optional<unsigned char> poison_;
};

}  // namespace kwb
