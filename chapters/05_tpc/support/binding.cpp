// The chapter's functions, for kernel_workbook/kernels/tpc.py.
#include "common/python/native/binding.hpp"

#include "chapters/05_tpc/kernels/operation.hpp"

namespace kwb::tpc::binding {
namespace {

using namespace python;

Shape map_shape(const Array& charges) {
  return {extent(charges, 0), extent(charges, 1), extent(charges, 2)};
}

void noisy_pads(Target target, const Array& charges, Triple limits, const Array& noisy,
                Name variant) {
  Call call(target);
  tpc::noisy_pads(call.input<Charge>(charges), map_shape(charges),
                  {limits[0], limits[1], limits[2]}, call.output<std::uint8_t>(noisy),
                  call.scratch(), call.stream, variant);
  call.finish();
}

void find_clusters(Target target, const Array& charges, Triple limits, const nb::callable& peaks,
                   const nb::callable& clusters, Name variant) {
  Call call(target);
  Findings& findings = call.scratch().kept<Findings>();
  tpc::find_clusters(call.input<Charge>(charges), map_shape(charges),
                     {limits[0], limits[1], limits[2]}, findings, call.scratch(), call.stream,
                     variant);
  call.deliver(findings.peaks, peaks);
  call.deliver(findings.clusters, clusters);
  call.finish();
}

void define(nb::module_& module) {
  module.def("noisy_pads", noisy_pads);
  module.def("find_clusters", find_clusters);
}

const Binding kBinding("tpc", variants<Operation>(), define);

}  // namespace
}  // namespace kwb::tpc::binding
