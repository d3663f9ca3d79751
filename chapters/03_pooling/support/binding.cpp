// The chapter's functions, for kernel_workbook/kernels/pooling_operators.py.
#include "common/python/native/binding.hpp"

#include "chapters/03_pooling/pooling.hpp"

namespace kwb::pooling::binding {
namespace {

using namespace python;

Dimensions dimensions(const Array& array) {
  return {array.shape_ptr(), array.shape_ptr() + array.ndim()};
}

using Voxels = std::tuple<Array, Triple, bool>;  // with the grid, and whether to keep the z levels

Input input_of(Call& call, const Voxels& voxels) {
  const auto& [array, extents, keep_z] = voxels;
  const Grid grid{extents[0], extents[1], extents[2]};
  const bool int64 = element_of(array) == Element::kInt64;
  if (!int64 && !keep_z) return {.grid = grid, .voxels = call.input<int>(array)};
  int* converted = call.workspace().staging.take<int>(array.size());
  const OtherVoxels given{call.input<void>(array), array.size() / 3, int64, keep_z};
  return {.grid = convert_voxels(given, grid, converted, call.stream), .voxels = converted};
}

Precision precision_of(const Array& values) {
  if (element_of(values) == Element::kFloat32) return Precision::kFloat;
  return element_of(values) == Element::kFloat16 ? Precision::kHalf : Precision::kBfloat16;
}

// `values` are the features, or with `depth` the context.
Input input_of(Call& call, const Voxels& voxels, const Array& depth, const Array& values) {
  const Dimensions points = dimensions(std::get<Array>(voxels));
  Input input = input_of(call, voxels);
  input.precision = precision_of(values);
  if (!depth.is_valid()) {
    input.shape = stored_shape(points, dimensions(values));
    input.features = call.input<void>(values);
    return input;
  }
  input.form = Form::kFused;
  input.shape = fused_shape(points, dimensions(depth), dimensions(values));
  if (depth.dtype() == values.dtype()) {
    input.depth = call.input<void>(depth);
    input.context = call.input<void>(values);
  } else {
    // Exact, and cheap: the factors are far smaller than their product.
    input.precision = Precision::kFloat;
    input.depth = call.converted<float>(depth, depth.size());
    input.context = call.converted<float>(values, values.size());
  }
  return input;
}

void prepare_voxels(Target target, const Voxels& voxels, const Array& converted,
                    const Array& starts, const Array& order) {
  Call call(target);
  Input input = input_of(call, voxels);
  input.shape = stored_shape(dimensions(converted), dimensions(converted));
  queue_copy(call.output<int>(converted), input.voxels, converted.nbytes(), call.stream);
  prepare_index(input, {call.output<int>(starts), call.output<int>(order), extent(starts, 0) - 1},
                call.scratch(), call.stream);
  call.finish();
}

void voxel_pool(Target target, const Voxels& voxels, const Array& starts, const Array& order,
                const Array& depth, const Array& values, const Array& pooled, Name variant) {
  Call call(target);
  const Input input = input_of(call, voxels, depth, values);
  if (starts.is_valid()) {
    const CellIndex index{const_cast<int*>(call.input<int>(starts)),
                          const_cast<int*>(call.input<int>(order)), extent(starts, 0) - 1};
    pool_prepared(input, index, call.output<float>(pooled), call.stream);
  } else {
    pool(input, call.output<float>(pooled), call.scratch(), call.stream, variant);
  }
  call.finish();
}

void voxel_pool_backward(Target target, const Voxels& voxels, const Array& depth,
                         const Array& context, const Array& grad, const Array& grad_depth,
                         const Array& grad_values) {
  Call call(target);
  Input input;
  Gradients gradients;
  if (depth.is_valid()) {
    input = input_of(call, voxels, depth, context);
    gradients = {.depth = call.output<float>(grad_depth),
                 .context = call.output<float>(grad_values)};
  } else {
    input = input_of(call, voxels);
    input.shape = stored_shape(dimensions(std::get<Array>(voxels)), dimensions(grad_values));
    gradients.features = call.output<float>(grad_values);
  }
  pool_backward(input, call.input<float>(grad), gradients, call.stream);
  call.finish();
}

void define(nb::module_& module) {
  module.def("prepare_voxels", prepare_voxels);
  module.def("voxel_pool", voxel_pool, kAny, kAny, kOptional, kOptional, kOptional, kAny, kAny,
             kAny);
  module.def("voxel_pool_backward", voxel_pool_backward, kAny, kAny, kOptional, kOptional, kAny,
             kAny, kAny);
}

const Binding kBinding("pooling", variants<Operation>(), define);

}  // namespace
}  // namespace kwb::pooling::binding
