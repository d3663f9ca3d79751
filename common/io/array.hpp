#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace kwb::io {

using Shape = std::vector<std::size_t>;

// The bits of an IEEE half-precision number.
enum class Half : std::uint16_t {};

// NumPy's description of an element: kind 'f', 'i', 'u' or 'b', and a width in bytes.
struct DType {
  char kind = 'f';
  std::size_t bytes = 4;

  bool operator==(const DType&) const = default;
};

template <class T>
constexpr DType dtype_of() {
  if (std::is_floating_point_v<T> || std::is_same_v<T, Half>) return {'f', sizeof(T)};
  return {std::is_signed_v<T> ? 'i' : 'u', sizeof(T)};
}

// An array in C order and this machine's byte order.
struct Array {
  DType dtype;
  Shape shape;
  std::vector<std::byte> data;
};

template <class T>
Array make_array(const std::vector<T>& values, Shape shape) {
  Array array{dtype_of<T>(), std::move(shape), std::vector<std::byte>(values.size() * sizeof(T))};
  if (!values.empty()) std::memcpy(array.data.data(), values.data(), array.data.size());
  return array;
}

// "[8,6,3]".
std::string to_string(const Shape& shape);

// "f32", "u16", "bool".
std::string to_string(DType dtype);

// The elements as T: float, double, Half, or a fixed-width integer. A value that T cannot hold is
// an InputError that gives `name` and the value's position.
template <class T>
std::vector<T> values_as(const Array& array, const std::string& name);

}  // namespace kwb::io
