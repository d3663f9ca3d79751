// Other forms of voxels are converted in a pass of their own, so that no step has to know them.
#include <algorithm>
#include <cstdint>

#include "chapters/03_pooling/kernels/kernels.cuh"
#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace kwb::pooling {
namespace {

constexpr int kConvertBlockSize = 256;

// A point outside the grid is marked as such here, before a narrowed coordinate can wrap into it.
template <class T>
__global__ void convert(const T* given, int count, Grid grid, bool keep_z, Voxel* voxels) {
  const int point = thread_index();
  if (point >= count) return;
  const T* xyz = given + 3 * static_cast<std::size_t>(point);
  const T x = xyz[0];
  const T y = xyz[1];
  const T z = xyz[2];
  const bool inside = min(min(x, y), z) >= 0 && x < grid.x && y < grid.y && z < grid.z;
  voxels[point] = inside
                      ? Voxel{static_cast<int>(x), static_cast<int>(keep_z ? z * grid.y + y : y), 0}
                      : Voxel{kDropped, 0, 0};
}

}  // namespace

Grid convert_voxels(const OtherVoxels& given, Grid grid, int* voxels, Stream stream) {
  const int levels = given.keep_z ? grid.z : 1;
  validate({.batch = std::max(levels, 1)}, grid);
  if (given.count > kMostPoints) {
    throw InputError("too many points: " + with_commas(given.count) + " is more than " +
                     with_commas(kMostPoints));
  }
  if (given.count > 0) {
    if (given.values == nullptr || voxels == nullptr)
      throw InputError("voxels is null, but is not empty");
    const auto launch = [&](const auto* values) {
      convert<<<blocks_for(given.count, kConvertBlockSize), kConvertBlockSize, 0, stream>>>(
          values, static_cast<int>(given.count), grid, given.keep_z,
          reinterpret_cast<Voxel*>(voxels));
    };
    if (given.int64) {
      launch(static_cast<const std::int64_t*>(given.values));
    } else {
      launch(static_cast<const int*>(given.values));
    }
    KWB_CHECK_LAUNCH();
  }
  return {grid.x, grid.y * levels, 1};
}

}  // namespace kwb::pooling
