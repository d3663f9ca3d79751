// The usual spatial sort: a grid of 1,024 cells a side over the cloud's bounds, in Morton order.
#pragma once

#include <cstdint>

#include "common/spatial/sorted_cloud.cuh"

namespace kwb {

constexpr int kMortonLevels = 10;
constexpr std::uint32_t kNotFiniteKey = 1U << (3 * kMortonLevels);  // above every cell's

enum class Cells {
  kStretched,  // the grid fits the bounds on each axis
  kCubic,      // the longest axis sets the size
};

struct MortonOrder {
  const std::uint32_t* keys = nullptr;  // ascending
  const int* indices = nullptr;         // into the input
};

// The box around the finite points, on the device. It is empty if there are none.
const Box* cloud_bounds(CloudView cloud, Scratch& scratch, Stream stream);

// A point outside `bounds` takes the nearest cell. Equal keys stay in the order of the input.
MortonOrder sort_by_morton(CloudView cloud, const Box* bounds, Cells cells, Scratch& scratch,
                           Stream stream);

}  // namespace kwb
