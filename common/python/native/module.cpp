// The module, made of the chapters' bindings. kernel_workbook/kernels/_native.pyi describes it.
#include <nanobind/stl/map.h>
#include <nanobind/stl/vector.h>

#include "common/base/error.hpp"
#include "common/python/native/binding.hpp"
#include "common/python/native/dlpack.hpp"

namespace kwb::python {
namespace {

std::vector<const Binding*>& bindings() {
  static std::vector<const Binding*> all;
  return all;
}

// For each chapter, its variants' names and hazards. Callers rely on the best being the last.
auto ladders() {
  std::map<std::string, std::vector<std::pair<std::string, std::string>>> listed;
  for (const Binding* binding : bindings()) {
    const VariantInfo& best = find_variant(binding->variants, "best");
    auto& names = listed[binding->chapter];
    for (const VariantInfo* variant : binding->variants) {
      if (variant != &best) names.emplace_back(variant->name, variant->hazard);
    }
    names.emplace_back(best.name, best.hazard);
  }
  return listed;
}

void wait_for(Target target) { synchronize(Call(target).stream); }

bool is_captured(Target target) { return Call(target).is_captured(); }

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const OutOfMemory& error) {
    PyErr_SetString(PyExc_MemoryError, error.what());
  }
}

void define_module(nb::module_& module) {
  const auto without_gil = nb::call_guard<nb::gil_scoped_release>();
  nb::set_leak_warnings(false);  // torch.compile never lets go of the objects that it has seen
  nb::register_exception_translator(translate_error);
  module.def("require_device", require_device, without_gil);
  module.def("release_memory", release_workspaces, without_gil);
  module.def("ladders", ladders);
  module.def("wait_for", wait_for);
  module.def("is_captured", is_captured);
  define_dlpack(module);
  for (const Binding* binding : bindings()) binding->define(module);
}

}  // namespace

Binding::Binding(const char* chapter, const VariantList& variants, void (*define)(nb::module_&))
    : chapter(chapter), variants(variants), define(define) {
  bindings().push_back(this);
}

}  // namespace kwb::python

// The extra step expands the name, which the build defines.
#define KWB_DEFINE_MODULE(name) NB_MODULE(name, module)
KWB_DEFINE_MODULE(KWB_MODULE) { kwb::python::define_module(module); }
