// One call from Python. Arrays on the card are used where they lie; host arrays are copied.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "common/python/native/convert.hpp"
#include "common/python/native/workspace.hpp"

namespace kwb::python {

namespace nb = nanobind;

// The Python side has checked types, shapes and devices, and made the arrays contiguous.
using Array = nb::ndarray<nb::ro, nb::c_contig>;

// The device (-1 for host arrays) and the stream's handle.
using Target = std::pair<int, std::uintptr_t>;

inline Element element_of(const Array& array) {
  if (array.dtype() == nb::dtype<int>()) return Element::kInt32;
  if (array.dtype() == nb::dtype<std::int64_t>()) return Element::kInt64;
  if (array.dtype() == nb::dtype<float>()) return Element::kFloat32;
  const bool is_brain =
      nb::dlpack::dtype_code{array.dtype().code} == nb::dlpack::dtype_code::Bfloat;
  return is_brain ? Element::kBfloat16 : Element::kFloat16;
}

// The GIL is released for as long as this lives.
class Call {
 public:
  explicit Call(Target target)
      : stream(reinterpret_cast<Stream>(target.second)),  // NOLINT(performance-no-int-to-ptr)
        on_host_(target.first < 0),
        loan_(target.first, stream) {}

  [[nodiscard]] Workspace& workspace() const { return loan_.workspace(); }
  [[nodiscard]] Scratch& scratch() const { return workspace().scratch; }
  [[nodiscard]] int device() const { return loan_.device(); }
  [[nodiscard]] bool is_captured() const { return loan_.is_captured(); }

  // Null for None.
  template <class T>
  const T* input(const Array& array) {
    if (!array.is_valid()) return nullptr;
    const bool is_on_card = !on_host_ && array.device_type() != nb::device::cpu::value;
    if (is_on_card) return static_cast<const T*>(array.data());
    void* copy = workspace().staging.take<std::byte>(array.nbytes());
    queue_upload(copy, array.data(), array.nbytes(), stream);
    return static_cast<const T*>(copy);
  }

  // An input of any Element, as `count` values of T. One of no axes stands for them all.
  template <class T>
  const T* converted(const Array& array, std::size_t count) {
    if (!array.is_valid()) return nullptr;
    if (array.dtype() == nb::dtype<T>() && array.size() == count) return input<T>(array);
    T* values = workspace().staging.take<T>(count);
    convert_into(values, array, count);
    return values;
  }

  template <class T>
  void convert_into(T* values, const Array& array, std::size_t count) {
    convert({input<void>(array), element_of(array), array.ndim() == 0}, values, count, stream);
  }

  template <class T>
  T* output(const Array& array) {
    if (!array.is_valid()) return nullptr;
    void* result = const_cast<void*>(array.data());
    if (!on_host_) return static_cast<T*>(result);
    void* copy = workspace().staging.take<std::byte>(array.nbytes());
    downloads_.push_back({result, copy, array.nbytes()});
    return static_cast<T*>(copy);
  }

  // Hands over a result whose size only the kernels knew. `allocate(rows)` makes an array for it.
  template <class T>
  void deliver(const DeviceBuffer<T>& result, const nb::callable& allocate) {
    const void* destination = nullptr;
    {
      const nb::gil_scoped_acquire gil;
      // The Python side keeps the array alive.
      destination = nb::cast<Array>(allocate(result.size()), false).data();
    }
    deliver(result, destination);
  }

  template <class T>
  void deliver(const DeviceBuffer<T>& result, const void* array) {
    void* destination = const_cast<void*>(array);
    if (on_host_) {
      downloads_.push_back({destination, result.data(), result.bytes()});
    } else {
      queue_copy(destination, result.data(), result.bytes(), stream);
    }
  }

  void finish() const {
    if (on_host_) synchronize(stream);
    for (const auto& [host, device, bytes] : downloads_) copy_to_host(host, device, bytes);
  }

  Stream stream;

 private:
  struct Download {
    void* host;
    const void* device;
    std::size_t bytes;
  };

  nb::gil_scoped_release released_;
  bool on_host_;
  Loan loan_;
  std::vector<Download> downloads_;
};

}  // namespace kwb::python
