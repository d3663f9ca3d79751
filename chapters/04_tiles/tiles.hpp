// For each tile of a screen, the projected Gaussians that touch it, nearest first.
//
// On each axis a Gaussian covers the tiles from floor((mean - radius) / tile) up to but not
// including ceil((mean + radius) / tile), computed without rounding and clamped to the image's
// tiles. A radius of 0 or less on either axis, or a mean or depth that is not finite, culls it; one
// above 2^24 counts as the nearest float. Equal depths are listed by index, and -0 equals 0.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "common/cuda/buffer.hpp"
#include "common/cuda/scratch.hpp"

namespace kwb::tiles {

// Within these limits an id or a tile's index fits an int, and a tile's row or column 16 bits.
inline constexpr int kMaxGaussians = 2'000'000'000;  // of all cameras
inline constexpr int kMaxPixels = 32'768;            // a side of the image, or of a tile
inline constexpr int kMaxTileRows = 65'535;          // of all cameras
inline constexpr int kMaxTiles = 100'000'000;        // of all cameras

struct Gaussians {
  const float* means2d = nullptr;  // [cameras, count, 2] in pixels; aligned to 8 bytes
  const int* radii = nullptr;      // [cameras, count, 2] in pixels; aligned to 8 bytes
  const float* depths = nullptr;   // [cameras, count]
  int count = 0;                   // for each camera
  int cameras = 1;
  bool one_radius = false;  // `radii` is [cameras, count], and serves both axes
  // gsplat's packed form: the arrays have no axis of cameras, `count` is their whole length, and
  // this says which camera sees each Gaussian. One that is not in [0, cameras) culls it.
  const std::int64_t* camera_ids = nullptr;

  // The arrays' length.
  [[nodiscard]] std::int64_t total() const {
    return std::int64_t{camera_ids != nullptr ? 1 : cameras} * count;
  }
};

struct Screen {
  int width = 1920;
  int height = 1080;
  int tile = 16;
  const std::uint8_t* mask = nullptr;  // [cameras, rows, columns]; a tile with 0 stays empty

  [[nodiscard]] int columns() const { return (width + tile - 1) / tile; }
  [[nodiscard]] int rows() const { return (height + tile - 1) / tile; }
};

// The tiles of all cameras. Throws InputError for a screen beyond the limits above.
std::size_t tile_count(const Screen& screen, int cameras);

// Tile t, counted by camera, row and column, gets ids[offsets[t]] up to ids[offsets[t + 1]], which
// are indices into the flattened arrays. All pointers are to device memory, and
// `offsets` has room for tile_count() + 1 values. `ids` is resized to the number of pairs: the call
// waits on `stream` for that number, and may return with the rest of the work still queued there.
// Throws InputError for a bad argument, and OutOfMemory, with the size, for too many pairs.
void intersect(const Gaussians& gaussians, const Screen& screen, std::int64_t* offsets,
               DeviceBuffer<int>& ids, Scratch& scratch, Stream stream,
               std::string_view variant = "best");

}  // namespace kwb::tiles
