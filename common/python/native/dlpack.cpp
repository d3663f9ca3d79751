#include "common/python/native/dlpack.hpp"

#include <nanobind/stl/vector.h>

#include "common/python/native/binding.hpp"

namespace kwb::python {
namespace {

using Extents = std::vector<std::size_t>;

// The shape, the strides in elements, the code and bits of the type, and the address.
auto describe(const nb::ndarray<nb::ro>& array) {
  return std::tuple(Extents(array.shape_ptr(), array.shape_ptr() + array.ndim()),
                    std::vector(array.stride_ptr(), array.stride_ptr() + array.ndim()),
                    int{array.dtype().code}, int{array.dtype().bits},
                    reinterpret_cast<std::uintptr_t>(array.data()));
}

nb::ndarray<nb::array_api> card_array(int device, const Extents& shape, std::uint8_t code,
                                      std::uint8_t bits) {
  std::size_t bytes = bits / 8;
  for (const std::size_t extent : shape) bytes = bytes == 0 ? 0 : checked_bytes(extent, bytes);
  const OnDevice current(device);
  void* memory = device_allocate(std::max(bytes, 1UL));  // some libraries refuse a null pointer
  const nb::capsule owner(memory, device_free);
  const nb::dlpack::dtype type{code, bits, 1};
  return {memory, shape.size(), shape.data(), owner, nullptr, type, nb::device::cuda::value,
          device};
}

}  // namespace

void define_dlpack(nb::module_& module) {
  module.def("describe", describe);
  module.def("card_array", card_array);
}

}  // namespace kwb::python
