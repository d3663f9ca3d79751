// The chapter's functions, for kernel_workbook/kernels/tiles.py.
#include "common/python/native/binding.hpp"

#include "chapters/04_tiles/kernels/job.hpp"
#include "chapters/04_tiles/tiles.hpp"

namespace kwb::tiles::binding {
namespace {

using namespace python;

// `screen` is width, height and tile.
void check_screen(Triple screen, int cameras) {
  tiles::tile_count({screen[0], screen[1], screen[2]}, cameras);
}

void tile_intersect(Target target, const Array& means2d, const Array& radii, const Array& depths,
                    const Array& camera_ids, int cameras, Triple screen, const Array& mask,
                    const Array& offsets, const nb::callable& ids, Name variant) {
  Call call(target);
  auto& lists = call.scratch().kept<DeviceBuffer<int>>();
  const Gaussians gaussians{.means2d = call.input<float>(means2d),
                            .radii = call.input<int>(radii),
                            .depths = call.input<float>(depths),
                            .count = extent(depths, depths.ndim() - 1),
                            .cameras = cameras,
                            .one_radius = radii.ndim() == depths.ndim(),
                            .camera_ids = call.converted<std::int64_t>(camera_ids, depths.size())};
  tiles::intersect(gaussians, {screen[0], screen[1], screen[2], call.input<std::uint8_t>(mask)},
                   call.output<std::int64_t>(offsets), lists, call.scratch(), call.stream, variant);
  call.deliver(lists, ids);
  call.finish();
}

void define(nb::module_& module) {
  module.def("check_screen", check_screen);
  module.def("tile_intersect", tile_intersect, kAny, kAny, kAny, kAny, kOptional, kAny, kAny,
             kOptional, kAny, kAny, kAny);
}

const Binding kBinding("tiles", variants<Operation>(), define);

}  // namespace
}  // namespace kwb::tiles::binding
