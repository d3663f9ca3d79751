// For arrays of a library that the Python side does not know.
#pragma once

#include <nanobind/nanobind.h>

namespace kwb::python {

void define_dlpack(nanobind::module_& module);

}  // namespace kwb::python
