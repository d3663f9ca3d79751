// Voxel pooling: sums the features of camera frustum points into a bird's-eye grid.
//
//   pooled[b][y][x][c] = the sum of feature[p][c] over the points p of sample b in voxels (x, y, *)
//
// A point outside the grid on any axis is dropped, and its feature, even a NaN, reaches no result.
// Sums are in f32. Their order, and so their last bits, may change from run to run in every variant
// but "sorted_gather". Those of pool_prepared() do not change either.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

#include "common/cuda/device.hpp"
#include "common/cuda/scratch.hpp"

namespace kwb::pooling {

// The number of voxels along each axis. The z voxels above one (x, y) add up to one cell.
struct Grid {
  int x = 128;
  int y = 128;
  int z = 1;
};

// The points are an array [batch, cameras, depths, rows, columns], with `channels` values each.
// A plain list of N points a sample is {.batch = B, .rows = N, .channels = C}. Give the frustum's
// true shape where there is one: the result is the same, and the last variants are faster.
struct Shape {
  int batch = 1;
  int cameras = 1;
  int depths = 1;
  int rows = 1;
  int columns = 1;
  int channels = 1;
};

enum class Form {
  kStored,  // each point's feature is in memory
  kFused,   // a point's feature is its depth weight times its pixel's context, and is never stored
};

enum class Precision { kFloat, kHalf, kBfloat16 };

// Device pointers to arrays in C order, aligned for their elements. An empty array may be null.
struct Input {
  Shape shape{};
  Grid grid{};
  Form form = Form::kStored;
  Precision precision = Precision::kFloat;  // of features, depth and context
  const int* voxels = nullptr;              // [points, 3] as x, y, z
  const void* features = nullptr;           // stored: [points, channels]
  const void* depth = nullptr;              // fused: [points]
  const void* context = nullptr;            // fused: [batch, cameras, rows, columns, channels]
};

// Where the backward pass writes. Each is f32, and has the shape of the input that it is named for.
struct Gradients {
  float* features = nullptr;  // stored
  float* depth = nullptr;     // fused
  float* context = nullptr;   // fused
};

// Writes all of `pooled`, f32 [batch, grid.y, grid.x, channels]. The work is queued on `stream`.
// 16-bit input goes to the last step, whichever step `variant` names.
void pool(const Input& input, float* pooled, Scratch& scratch, Stream stream = nullptr,
          std::string_view variant = "best");

// Which points each cell has: points[starts[c]] up to points[starts[c + 1]], in ascending order.
struct CellIndex {
  int* starts;  // [cells + 1]
  int* points;  // [points]; the dropped ones are last
  int cells;
};

// For voxels that do not change, such as those of a fixed camera rig. prepare_index() fills the
// index's arrays from the input's shape, grid and voxels alone. pool_prepared() then pools any
// input of those voxels, which it does not read, with the bits of "sorted_gather".
void prepare_index(const Input& input, const CellIndex& index, Scratch& scratch,
                   Stream stream = nullptr);
void pool_prepared(const Input& input, const CellIndex& index, float* pooled,
                   Stream stream = nullptr);

// Voxels [count, 3] in a form that `Input` does not take.
struct OtherVoxels {
  const void* values = nullptr;
  std::size_t count = 0;
  bool int64 = false;
  bool keep_z = false;  // each voxel is a cell, and the result is [batch, z, y, x, channels]
};

// Writes them to `voxels` [count, 3] as `Input` takes them, and returns the grid to pool them into.
// To keep the z levels it lays them end to end along y.
Grid convert_voxels(const OtherVoxels& given, Grid grid, int* voxels, Stream stream = nullptr);

// From the gradient of `pooled`, writes all of the gradients that the input's form has: 0 for a
// dropped point. It gives the same bits every time, and does not read `input.features`.
void pool_backward(const Input& input, const float* grad_pooled, const Gradients& gradients,
                   Stream stream = nullptr);

// Writes the features [points, channels] of a fused input, in its precision, and returns the same
// input in stored form. It serves to compare the two forms; `pool` does not need it.
Input store_features(const Input& fused, void* features, Stream stream = nullptr);

// The Shape of arrays with these dimensions. Throws InputError, naming both, if two do not match.
using Dimensions = std::vector<std::size_t>;
Shape stored_shape(const Dimensions& voxels, const Dimensions& features);
Shape fused_shape(const Dimensions& voxels, const Dimensions& depth, const Dimensions& context);

// Throws InputError for a negative extent, an empty grid, or more points, cells or channels than
// the limits below. Points times channels, and cells times channels, are limited by memory alone.
void validate(const Shape& shape, const Grid& grid);
inline constexpr int kMostPoints = 2'000'000'000;  // an int, with room to round up to whole blocks
inline constexpr int kMostCells = kMostPoints;
inline constexpr int kMostChannels = 1 << 24;  // a warp's 32 points have fewer than 2^31 values

// Totals over the batch, for a valid shape.
std::size_t point_count(const Shape& shape);
std::size_t pixel_count(const Shape& shape);
std::size_t cell_count(const Shape& shape, const Grid& grid);

// What a variant provides. Its input is valid, and has at least one point and one channel. It is
// f32 unless the variant `takes_16_bits`, or is "cached_runs", which stands in for the others.
struct Operation {
  void (*pool)(const Input& input, float* pooled, Scratch& scratch, Stream stream) = nullptr;

  // A row that can only be timed has these in place of `pool`: whether a peer's library is
  // installed, and the untimed building of its index, which returns the work to time.
  bool (*available)() = nullptr;
  std::function<void()> (*plan)(const Input& input, float* pooled, Scratch& scratch,
                                Stream stream) = nullptr;

  bool takes_16_bits = false;
};

// `pool` with any Operation, registered or not.
void pool_with(const Operation& operation, const Input& input, float* pooled, Scratch& scratch,
               Stream stream);

}  // namespace kwb::pooling
