// Two curves that visit every cell of a cubic grid. A cell's key is its place along the curve.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace kwb {

// Moves bit i to bit 3i, for 10 bits. Each step halves the runs of bits that move together.
__device__ inline std::uint32_t spread_bits(std::uint32_t bits) {
  bits = (bits | bits << 16) & 0x030000ff;
  bits = (bits | bits << 8) & 0x0300f00f;
  bits = (bits | bits << 4) & 0x030c30c3;
  return (bits | bits << 2) & 0x09249249;
}

// The Morton curve interleaves the coordinates' bits (10 of each), x lowest. It is cheap, and
// each 3 bits name a child in an octree, but it jumps: cells in a row along it can be far apart.
__device__ inline std::uint32_t morton_key(uint3 cell) {
  return spread_bits(cell.z) << 2 | spread_bits(cell.y) << 1 | spread_bits(cell.x);
}

// The Hilbert curve never jumps: cells in a row along it share a face. It mirrors and turns each
// octant so that it starts where the last one ended (J. Skilling, "Programming the Hilbert curve",
// 2004).
template <int kBits>
__device__ std::uint64_t hilbert_key(uint3 cell) {
  static_assert(kBits <= 20, "the key is put together from two Morton keys");
#pragma unroll
  for (std::uint32_t bit = 1U << (kBits - 1); bit > 1; bit /= 2) {
    // For each axis in turn, the bits below are mirrored in x, or exchanged with those of x.
    const auto turn = [&](std::uint32_t& axis) {
      if ((axis & bit) != 0) {
        cell.x ^= bit - 1;
      } else {
        const std::uint32_t differing = (cell.x ^ axis) & (bit - 1);
        cell.x ^= differing;
        axis ^= differing;
      }
    };
    turn(cell.x);
    turn(cell.y);
    turn(cell.z);
  }
  std::uint64_t key = std::uint64_t{morton_key({cell.z >> 10, cell.y >> 10, cell.x >> 10})} << 30 |
                      morton_key({cell.z % 1024, cell.y % 1024, cell.x % 1024});
  for (int shift = 1; shift < 64; shift *= 2) key ^= key >> shift;  // from Gray code to binary
  return key;
}

}  // namespace kwb
