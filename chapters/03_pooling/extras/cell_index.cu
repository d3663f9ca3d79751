#include <bit>
#include <cstdint>

#include "chapters/03_pooling/extras/cell_index.cuh"
#include "common/cuda/primitives.hpp"

namespace kwb::pooling {
namespace {

constexpr int kIndexBlockSize = 256;

// Dropped points get the key after the last cell's, and so sort to the end.
__global__ void make_keys(Points points, int cells, KeyValues<std::uint32_t> pairs) {
  const int point = thread_index();
  if (point >= points.count) return;
  const int cell = points.cell(point);
  pairs.keys[point] = cell == kDropped ? cells : cell;
  pairs.values[point] = point;
}

// A binary search for each cell, and one more for the end of the last.
__global__ void find_starts(const std::uint32_t* keys, int count, CellIndex index) {
  const int cell = thread_index();
  if (cell > index.cells) return;
  int low = 0;
  int high = count;
  while (low < high) {
    const int middle = low + (high - low) / 2;
    if (static_cast<int>(keys[middle]) < cell) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  index.starts[cell] = low;
}

}  // namespace

CellIndex index_cells(const Input& input, Scratch& scratch, Stream stream) {
  const Points points = points_of(input);
  const auto cells = static_cast<int>(cell_count(input.shape, input.grid));
  const auto pairs = take_pairs<std::uint32_t>(points.count, scratch);
  const auto spare = take_pairs<std::uint32_t>(points.count, scratch);
  make_keys<<<ceil_div(points.count, kIndexBlockSize), kIndexBlockSize, 0, stream>>>(points, cells,
                                                                                     pairs);
  KWB_CHECK_LAUNCH();

  // The sort is stable, which fixes the order of a cell's points.
  const auto key_bits = static_cast<int>(std::bit_width(static_cast<unsigned>(cells)));
  const auto sorted = sort_pairs(pairs, spare, points.count, 0, key_bits, scratch, stream);

  const CellIndex index{scratch.take<int>(cells + 1), sorted.values, cells};
  find_starts<<<ceil_div(cells + 1, kIndexBlockSize), kIndexBlockSize, 0, stream>>>(
      sorted.keys, points.count, index);
  KWB_CHECK_LAUNCH();
  return index;
}

void fill_index(const Input& input, const CellIndex& index, Scratch& scratch, Stream stream) {
  const std::size_t point_bytes = point_count(input.shape) * sizeof(int);
  const std::size_t start_bytes = (index.cells + std::size_t{1}) * sizeof(int);
  if (point_bytes == 0) return KWB_CHECK(cudaMemsetAsync(index.starts, 0, start_bytes, stream));
  const CellIndex made = index_cells(input, scratch, stream);
  constexpr cudaMemcpyKind kOnDevice = cudaMemcpyDeviceToDevice;
  KWB_CHECK(cudaMemcpyAsync(index.starts, made.starts, start_bytes, kOnDevice, stream));
  KWB_CHECK(cudaMemcpyAsync(index.points, made.points, point_bytes, kOnDevice, stream));
}

}  // namespace kwb::pooling
