#include "common/io/array.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <optional>

#include "common/base/error.hpp"
#include "common/io/scalar.hpp"

namespace kwb::io {
namespace {

// Floats may round, but not overflow. Integers must be exact.
template <class To, class From>
std::optional<To> convert(From value) {
  if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
    if (!std::in_range<To>(value)) return std::nullopt;
    return static_cast<To>(value);
  } else if constexpr (std::is_integral_v<To>) {
    const double wide = to_double(value);
    const double least = to_double(std::numeric_limits<To>::min());
    const double beyond = std::ldexp(1.0, std::numeric_limits<To>::digits);
    if (std::trunc(wide) != wide || wide < least || wide >= beyond) return std::nullopt;
    return static_cast<To>(wide);
  } else {
    const double wide = to_double(value);
    To rounded{};
    if constexpr (std::is_same_v<To, Half>) {
      rounded = to_half(wide);
    } else {
      rounded = static_cast<To>(wide);
    }
    if (std::isfinite(wide) && !std::isfinite(to_double(rounded))) return std::nullopt;
    return rounded;
  }
}

[[noreturn]] void refuse_value(const Array& array, const std::string& name, std::size_t index,
                               DType wanted) {
  const std::byte* const bytes = &array.data[index * array.dtype.bytes];
  const std::string value = with_type(array.dtype, [&]<class From>(From /*zero*/) {
    if constexpr (std::is_same_v<From, Half>) {
      return fmt::format("{}", to_double(load<From>(bytes)));
    } else {
      return fmt::format("{}", load<From>(bytes));
    }
  });
  Shape position(array.shape.size());
  for (std::size_t axis = position.size(); axis-- > 0;) {
    position[axis] = index % array.shape[axis];
    index /= array.shape[axis];
  }
  throw InputError(fmt::format("{}{} is {}, which {} cannot hold.", name, to_string(position),
                               value, to_string(wanted)));
}

}  // namespace

std::string to_string(const Shape& shape) {
  std::string text;
  for (const std::size_t extent : shape) text += (text.empty() ? "" : ",") + std::to_string(extent);
  return fmt::format("[{}]", text);
}

std::string to_string(DType dtype) {
  return dtype.kind == 'b' ? "bool" : dtype.kind + std::to_string(8 * dtype.bytes);
}

template <class T>
std::vector<T> values_as(const Array& array, const std::string& name) {
  if (!is_number(array.dtype)) throw InputError(name + " does not hold numbers.");
  std::vector<T> values(array.data.size() / array.dtype.bytes);
  if (array.dtype == dtype_of<T>()) {
    if (!values.empty()) std::memcpy(values.data(), array.data.data(), values.size() * sizeof(T));
    return values;
  }
  with_type(array.dtype, [&]<class From>(From /*zero*/) {
    for (std::size_t index = 0; index < values.size(); ++index) {
      const std::optional<T> value = convert<T>(load<From>(&array.data[index * sizeof(From)]));
      if (!value) refuse_value(array, name, index, dtype_of<T>());
      values[index] = *value;
    }
  });
  return values;
}

template std::vector<Half> values_as(const Array&, const std::string&);
template std::vector<float> values_as(const Array&, const std::string&);
template std::vector<double> values_as(const Array&, const std::string&);
template std::vector<std::int8_t> values_as(const Array&, const std::string&);
template std::vector<std::int16_t> values_as(const Array&, const std::string&);
template std::vector<std::int32_t> values_as(const Array&, const std::string&);
template std::vector<std::int64_t> values_as(const Array&, const std::string&);
template std::vector<std::uint8_t> values_as(const Array&, const std::string&);
template std::vector<std::uint16_t> values_as(const Array&, const std::string&);
template std::vector<std::uint32_t> values_as(const Array&, const std::string&);
template std::vector<std::uint64_t> values_as(const Array&, const std::string&);

}  // namespace kwb::io
