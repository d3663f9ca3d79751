// The backward pass. The gradient of a scatter is a gather: each point reads its own cell's
// gradient, so there are no atomics. Cells are worked out again rather than saved by the forward
// pass, which would cost more traffic than it spares.
#include "chapters/03_pooling/kernels/vectors.cuh"

namespace kwb::pooling {
namespace {

constexpr int kWarps = 8;
constexpr int kBlockSize = kWarps * kWarpSize;

// grad_features[point] = grad_pooled[cell], with the thread mappings of v3_vector.cu.
template <class Vector>
__global__ void copy_back(Points points, Rows<const float> grad_pooled, Rows<float> grad_features) {
  const int lane = lane_index();
  const int first = thread_index() - lane;
  const int vectors = grad_pooled.channels / kWidth<Vector>;
  const int my_cell = points.cell(first + lane);

  for (int item = lane; item < kWarpSize * vectors; item += kWarpSize) {
    const int slot = item / vectors;
    const int vector = item % vectors;
    const int cell = __shfl_sync(kFullMask, my_cell, slot);
    if (first + slot >= points.count) continue;
    as_vectors<Vector>(grad_features[first + slot])[vector] =
        cell == kDropped ? Vector{} : load<Vector>(grad_pooled[cell], vector);
  }
}

__device__ float add_dot(float sum, float a, float b) { return sum + a * b; }
__device__ float add_dot(float sum, float4 a, float4 b) {
  return sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

// A block takes a rectangle of pixels. Those of one column mostly meet the same cell, and their
// loads of its gradient become one.
constexpr int kTileRows = 2;
constexpr int kTileColumns = 4;
constexpr int kPixels = kTileRows * kTileColumns;
constexpr int kPixelLanes = 4;   // share a pixel's channels, so a dot product takes two shuffles
constexpr int kLaneVectors = 5;  // of the context, and as many of its gradient, in registers
static_assert(kPixels * kPixelLanes == kWarpSize);

// Each warp has all the pixels, at every fourth depth.
constexpr int kUnfuseWarps = 4;
constexpr int kUnfuseThreads = kUnfuseWarps * kWarpSize;
constexpr int kStagedDepths = 64;

struct alignas(8) StagedPoint {
  int cell;
  float weight;
};

// grad_depth[point]   = dot(grad_pooled[cell], context[pixel])
// grad_context[pixel] = the sum over its depths of depth[point] * grad_pooled[cell]
//
// One load of a cell's gradient serves both.
template <class Vector, class T>
__global__ void __launch_bounds__(kUnfuseThreads, 5)
    unfuse(Points points, FusedFeatures<T> fused, Shape shape, Rows<const float> grad_pooled,
           float* grad_depth, Rows<float> grad_context) {
  __shared__ StagedPoint staged[kStagedDepths][kPixels];
  __shared__ float dots[kStagedDepths][kPixels];
  __shared__ Vector warp_sums[kLaneVectors][kUnfuseThreads];

  const int across = ceil_div(shape.columns, kTileColumns);
  const int down = ceil_div(shape.rows, kTileRows);
  const int block = static_cast<int>(blockIdx.x);
  const int image = block / across / down;
  // Within the image; or -1 beyond its edge.
  const auto pixel_at = [&](int slot) {
    const int row = block / across % down * kTileRows + slot / kTileColumns;
    const int column = block % across * kTileColumns + slot % kTileColumns;
    return row < shape.rows && column < shape.columns ? row * shape.columns + column : -1;
  };
  const int thread = static_cast<int>(threadIdx.x);

  // First mapping, for the points: neighbouring threads have neighbouring pixels.
  constexpr int kDepthsAtOnce = kUnfuseThreads / kPixels;
  const int staged_pixel = pixel_at(thread % kPixels);
  const auto point_at = [&](int depth) {
    return image * fused.points_per_image + depth * fused.pixels_per_image + staged_pixel;
  };

  // Second mapping, for the channels: neighbouring threads have neighbouring vectors.
  const int slot = lane_index() / kPixelLanes;
  const int pixel = image * fused.pixels_per_image + pixel_at(slot);
  const int vectors = pixel_at(slot) < 0 ? 0 : shape.channels / kWidth<Vector>;

  for (int done = 0; done < shape.channels / kWidth<Vector>; done += kPixelLanes * kLaneVectors) {
    const int first_vector = done + thread % kPixelLanes;
    const auto load_mine = [&](const auto* row, Vector(&values)[kLaneVectors]) {
#pragma unroll
      for (int nth = 0; nth < kLaneVectors; ++nth) {
        const int vector = first_vector + nth * kPixelLanes;
        values[nth] = vector < vectors ? load<Vector>(row, vector) : Vector{};
      }
    };
    Vector context[kLaneVectors];
    Vector sums[kLaneVectors] = {};
    load_mine(fused.context[pixel], context);

    for (int nearest = 0; nearest < shape.depths; nearest += kStagedDepths) {
      const int depths = min(shape.depths - nearest, kStagedDepths);
#pragma unroll
      for (int step = 0; step < kStagedDepths; step += kDepthsAtOnce) {
        const int depth = step + thread / kPixels;
        const bool exists = staged_pixel >= 0 && depth < depths;
        const int point = exists ? point_at(nearest + depth) : 0;
        const int cell = points.cell(points.voxel(point), image / shape.cameras);
        staged[depth][thread % kPixels] = {exists ? cell : kDropped, fused.weight(point)};
      }
      __syncthreads();  // the points are staged

#pragma unroll 1
      for (int depth = warp_index(); depth < depths; depth += kUnfuseWarps) {
        const StagedPoint point = staged[depth][slot];
        Vector grad[kLaneVectors];
        if (point.cell != kDropped) load_mine(grad_pooled[point.cell], grad);
        float product = 0;
        if (point.cell != kDropped) {
#pragma unroll
          for (int nth = 0; nth < kLaneVectors; ++nth) {
            sums[nth] = add_scaled(sums[nth], point.weight, grad[nth]);
            product = add_dot(product, grad[nth], context[nth]);
          }
        }
        for (int stride = 1; stride < kPixelLanes; stride *= 2) {
          product += __shfl_xor_sync(kFullMask, product, stride);
        }
        if (thread % kPixelLanes == 0) dots[depth][slot] = product;
      }
      __syncthreads();  // the dot products are complete

      for (int depth = thread / kPixels; staged_pixel >= 0 && depth < depths;
           depth += kDepthsAtOnce) {
        float& grad = grad_depth[point_at(nearest + depth)];
        grad = (done == 0 ? 0 : grad) + dots[depth][thread % kPixels];
      }
    }

    // The warps' sums are added in a fixed order, so the bits are the same every time.
#pragma unroll
    for (int nth = 0; nth < kLaneVectors; ++nth) warp_sums[nth][thread] = sums[nth];
    __syncthreads();  // all are there
    for (int nth = warp_index(); nth < kLaneVectors; nth += kUnfuseWarps) {
      Vector sum{};
      for (int other = lane_index(); other < kUnfuseThreads; other += kWarpSize) {
        sum = add_scaled(sum, 1, warp_sums[nth][other]);
      }
      const int vector = first_vector + nth * kPixelLanes;
      if (vector < vectors) as_vectors<Vector>(grad_context[pixel])[vector] = sum;
    }
  }
}

void stored_backward(const Input& input, Rows<const float> grad_pooled, const Gradients& gradients,
                     Stream stream) {
  const Points points = points_of(input);
  const Rows<float> grad_features{gradients.features, input.shape.channels};
  const int blocks = ceil_div(points.count, kBlockSize);
  with_vector(input, {grad_pooled.values, gradients.features}, [&]<class Vector>(Vector) {
    copy_back<Vector><<<blocks, kBlockSize, 0, stream>>>(points, grad_pooled, grad_features);
  });
  KWB_CHECK_LAUNCH();
}

template <class T>
void fused_backward(const Input& input, Rows<const float> grad_pooled, const Gradients& gradients,
                    Stream stream) {
  const Rows<float> grad_context{gradients.context, input.shape.channels};
  const Shape& shape = input.shape;
  const int blocks = shape.batch * shape.cameras * ceil_div(shape.rows, kTileRows) *
                     ceil_div(shape.columns, kTileColumns);
  with_vector(input, {grad_pooled.values, gradients.context}, [&]<class Vector>(Vector) {
    unfuse<Vector>
        <<<blocks, kUnfuseThreads, 0, stream>>>(points_of(input), fused_features<T>(input), shape,
                                                grad_pooled, gradients.depth, grad_context);
  });
  KWB_CHECK_LAUNCH();
}

}  // namespace

void launch_backward(const Input& input, const float* grad_pooled, const Gradients& gradients,
                     Stream stream) {
  const Rows<const float> grad_rows{grad_pooled, input.shape.channels};
  if (input.form == Form::kStored) {
    stored_backward(input, grad_rows, gradients, stream);
  } else {
    with_precision(input,
                   [&]<class T>(T) { fused_backward<T>(input, grad_rows, gradients, stream); });
  }
}

}  // namespace kwb::pooling
