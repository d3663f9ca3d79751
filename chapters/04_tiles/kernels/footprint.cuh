// The tiles that a Gaussian covers, and its place in depth. Every variant shares this arithmetic.
#pragma once

#include <cuda_runtime.h>

#include <cmath>
#include <cstdint>

#include "chapters/04_tiles/kernels/job.hpp"

namespace kwb::tiles {

// Columns [left, right) of rows [top, bottom), in 8 bytes that move as one.
struct alignas(8) Rect {
  std::uint16_t left, top, right, bottom;
};

__device__ inline Rect make_rect(int left, int top, int right, int bottom) {
  return {static_cast<std::uint16_t>(left), static_cast<std::uint16_t>(top),
          static_cast<std::uint16_t>(right), static_cast<std::uint16_t>(bottom)};
}

__device__ inline int area(Rect rect) {
  return (rect.right - rect.left) * (rect.bottom - rect.top);
}

struct Gaussian {
  float2 mean;
  int2 radius;
  float depth;
};

// An id past the end gives a culled Gaussian, so that a block's spare threads can stay for its
// barriers.
__device__ inline Gaussian load_gaussian(const Gaussians& all, int id) {
  if (id >= (all.camera_ids != nullptr ? 1 : all.cameras) * all.count) return {};
  const float2 mean = reinterpret_cast<const float2*>(all.means2d)[id];
  const int2 radius = all.one_radius ? make_int2(all.radii[id], all.radii[id])
                                     : reinterpret_cast<const int2*>(all.radii)[id];
  return {mean, radius, all.depths[id]};
}

struct Span {
  int begin, end;
};

// Exact, though in floats. The radius and the tile are whole numbers, so rounding the mean outwards
// first changes nothing, and leaves whole numbers, which near the screen add without rounding. The
// middle of a pixel is then too far from any tile's edge for the product's error to cross one.
__device__ inline Span covered_span(float mean, int radius, const Grid& grid, int tiles) {
  const auto tile_of = [&](float pixel) {
    return static_cast<int>(
        fminf(fmaxf((pixel + 0.5F) * grid.per_tile, 0), static_cast<float>(tiles)));
  };
  const auto reach = static_cast<float>(radius);
  return {tile_of(floorf(mean) - reach), tile_of(ceilf(mean) + reach + (grid.tile - 1))};
}

// -1 for a packed Gaussian whose camera does not exist.
__device__ inline int camera_of(const Gaussians& all, int id) {
  if (all.camera_ids == nullptr) return all.cameras == 1 ? 0 : id / all.count;
  const std::int64_t camera = all.camera_ids[id];
  return camera >= 0 && camera < all.cameras ? static_cast<int>(camera) : -1;
}

// The Gaussian's tiles within the grid's band. All zeros if it has none.
__device__ inline Rect footprint(const Gaussian& gaussian, int id, const Gaussians& all,
                                 const Grid& grid) {
  if (gaussian.radius.x <= 0 || gaussian.radius.y <= 0 || !std::isfinite(gaussian.mean.x) ||
      !std::isfinite(gaussian.mean.y) || !std::isfinite(gaussian.depth)) {
    return {};
  }
  const Span x = covered_span(gaussian.mean.x, gaussian.radius.x, grid, grid.columns);
  const Span y = covered_span(gaussian.mean.y, gaussian.radius.y, grid, grid.camera_rows);
  // Camera -1 lies above every band.
  const int camera_top = camera_of(all, id) * grid.camera_rows - grid.band.first_row;
  const int top = max(camera_top + y.begin, 0);
  const int bottom = min(camera_top + y.end, grid.band.rows);
  if (x.begin >= x.end || top >= bottom) return {};
  return make_rect(x.begin, top, x.end, bottom);
}

__device__ inline Rect footprint(const Gaussians& all, int id, const Grid& grid) {
  return footprint(load_gaussian(all, id), id, all, grid);
}

__device__ inline bool is_kept(const Grid& grid, int tile) {
  return grid.kept_before == nullptr || grid.kept_before[tile + 1] > grid.kept_before[tile];
}

__device__ inline int kept_in_row(const Grid& grid, Rect rect, int row) {
  const int row_start = row * grid.columns;
  return grid.kept_before[row_start + rect.right] - grid.kept_before[row_start + rect.left];
}

// The pairs that a Gaussian makes: one for each of its tiles that the mask keeps.
__device__ inline int count_pairs(const Grid& grid, Rect rect) {
  if (grid.kept_before == nullptr) return area(rect);
  int pairs = 0;
#pragma unroll 1
  for (int row = rect.top; row < rect.bottom; ++row) pairs += kept_in_row(grid, rect, row);
  return pairs;
}

// The tile of the Gaussian's pair number `nth`, counted from 0 in row order.
__device__ inline int nth_tile(const Grid& grid, Rect rect, int nth) {
  if (grid.kept_before == nullptr) {
    const int width = rect.right - rect.left;
    return (rect.top + nth / width) * grid.columns + rect.left + nth % width;
  }
  int row = rect.top;
  for (; nth >= kept_in_row(grid, rect, row); ++row) nth -= kept_in_row(grid, rect, row);
  int tile = row * grid.columns + rect.left;
  const int wanted = grid.kept_before[tile] + nth;
  while (grid.kept_before[tile + 1] <= wanted) ++tile;
  return tile;
}

constexpr int kDepthBits = 32;

// Bits that sort as the depths do. A float's own bits would put negative depths last and backwards.
__device__ inline std::uint32_t depth_key(float depth) {
  constexpr std::uint32_t kSign = 0x80000000;
  const std::uint32_t bits = __float_as_uint(depth);
  return (bits & kSign) != 0 ? kSign - (bits & ~kSign) : kSign + bits;
}

__device__ inline std::uint64_t pair_key(int tile, std::uint32_t depth) {
  return static_cast<std::uint64_t>(tile) << kDepthBits | depth;
}

}  // namespace kwb::tiles
