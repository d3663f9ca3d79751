// The public functions: they check their arguments, settle the empty cases, and dispatch.
#include <string>

#include "chapters/03_pooling/extras/cell_index.cuh"
#include "common/base/error.hpp"

namespace kwb::pooling {
namespace {

void require(const void* array, std::size_t elements, const std::string& name) {
  if (array == nullptr && elements > 0) throw InputError(name + " is null, but is not empty");
}

void require_voxels(const Input& input) {
  validate(input.shape, input.grid);
  require(input.voxels, point_count(input.shape), "voxels");
}

void require_factors(const Input& input) {
  if (input.form == Form::kFused) {
    require(input.depth, point_count(input.shape), "depth");
    require(input.context, pixel_count(input.shape) * input.shape.channels, "context");
  }
}

void require_index(const Input& input, const CellIndex& index) {
  const std::size_t cells = cell_count(input.shape, input.grid);
  if (static_cast<std::size_t>(index.cells) != cells) {
    throw InputError("the index has " + std::to_string(index.cells) + " cells, and the input " +
                     std::to_string(cells));
  }
  require(index.starts, cells + 1, "the index's starts");
  require(index.points, point_count(input.shape), "the index's points");
}

void clear(float* array, std::size_t count, Stream stream) {
  if (count > 0) KWB_CHECK(cudaMemsetAsync(array, 0, count * sizeof(float), stream));
}

// Where there is nothing to sum, it writes the result and returns false: a launch of no blocks is
// an error, not a no-op.
bool start_pooling(const Input& input, float* pooled, Stream stream) {
  const std::size_t values = point_count(input.shape) * input.shape.channels;
  const std::size_t sums = cell_count(input.shape, input.grid) * input.shape.channels;
  require_factors(input);
  if (input.form == Form::kStored) require(input.features, values, "features");
  require(pooled, sums, "pooled");
  if (values == 0) clear(pooled, sums, stream);
  return values > 0;
}

}  // namespace

// By name, since a step that a reader adds after this one need not take f16.
void pool_half(const Input& input, float* pooled, Scratch& scratch, Stream stream) {
  find_operation<Operation>("cached_runs").pool(input, pooled, scratch, stream);
}

void pool_with(const Operation& operation, const Input& input, float* pooled, Scratch& scratch,
               Stream stream) {
  require_voxels(input);
  if (!start_pooling(input, pooled, stream)) return;
  if (input.precision == Precision::kFloat || operation.takes_16_bits) {
    operation.pool(input, pooled, scratch, stream);
  } else {
    pool_half(input, pooled, scratch, stream);
  }
}

void prepare_index(const Input& input, const CellIndex& index, Scratch& scratch, Stream stream) {
  require_voxels(input);
  require_index(input, index);
  scratch.rewind();
  fill_index(input, index, scratch, stream);
}

void pool_prepared(const Input& input, const CellIndex& index, float* pooled, Stream stream) {
  validate(input.shape, input.grid);
  require_index(input, index);
  if (start_pooling(input, pooled, stream)) gather_cells(input, index, pooled, stream);
}

void pool(const Input& input, float* pooled, Scratch& scratch, Stream stream,
          std::string_view variant) {
  const Operation& operation = find_operation<Operation>(variant);
  if (operation.pool == nullptr) {
    throw InputError(std::string(variant) + " can only be timed");
  }
  scratch.rewind();
  pool_with(operation, input, pooled, scratch, stream);
}

void pool_backward(const Input& input, const float* grad_pooled, const Gradients& gradients,
                   Stream stream) {
  require_voxels(input);
  require_factors(input);
  const std::size_t points = point_count(input.shape);
  const std::size_t channels = input.shape.channels;
  const std::size_t context_values = pixel_count(input.shape) * channels;
  require(grad_pooled, cell_count(input.shape, input.grid) * channels, "grad_pooled");
  if (input.form == Form::kFused) {
    require(gradients.depth, points, "the gradient of depth");
    require(gradients.context, context_values, "the gradient of context");
  } else {
    require(gradients.features, points * channels, "the gradient of features");
  }

  if (points * channels > 0) {
    launch_backward(input, grad_pooled, gradients, stream);
  } else if (input.form == Form::kFused) {
    clear(gradients.depth, points, stream);
    clear(gradients.context, context_values, stream);
  }
}

Input store_features(const Input& fused, void* features, Stream stream) {
  if (fused.form != Form::kFused) throw InputError("store_features needs depth and context");
  require_voxels(fused);
  require_factors(fused);
  const std::size_t values = point_count(fused.shape) * fused.shape.channels;
  require(features, values, "features");
  if (values > 0) launch_store_features(fused, features, stream);
  return {.shape = fused.shape,
          .grid = fused.grid,
          .precision = fused.precision,
          .voxels = fused.voxels,
          .features = features};
}

}  // namespace kwb::pooling
