// What a chapter's support/binding.cpp is written with.
#pragma once

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>

#include "common/harness/variant.hpp"
#include "common/python/native/call.hpp"

namespace kwb::python {

using Name = const std::string&;
using Triple = std::array<int, 3>;

// If one argument of a function may be None, def() needs one of these for each.
inline constexpr auto kAny = nb::arg();
inline constexpr auto kOptional = nb::arg().none();

inline int extent(const Array& array, std::size_t axis) {
  return static_cast<int>(array.shape(axis));
}

// A static one adds a chapter to the module.
struct Binding {
  Binding(const char* chapter, const VariantList& variants, void (*define)(nb::module_&));

  const char* chapter;
  const VariantList& variants;  // may still grow while static objects are made
  void (*define)(nb::module_&);
};

}  // namespace kwb::python
