#include "chapters/04_tiles/kernels/job.hpp"

#include <string>

#include "chapters/04_tiles/kernels/block.cuh"
#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/cuda/check.cuh"
#include "common/cuda/primitives.hpp"

namespace kwb::tiles {
namespace {

__global__ void flag_kept_tiles(const std::uint8_t* mask, int tiles, int* flags) {
  const int tile = thread_index();
  if (tile <= tiles) flags[tile] = tile < tiles && mask[tile] != 0 ? 1 : 0;
}

// With the mask scanned, the kept tiles of any part of a row are one subtraction.
const int* scan_mask(const std::uint8_t* mask, int tiles, Scratch& scratch, Stream stream) {
  int* kept_before = scratch.take<int>(tiles + 1);
  flag_kept_tiles<<<ceil_div(tiles + 1, kThreads), kThreads, 0, stream>>>(mask, tiles, kept_before);
  KWB_CHECK_LAUNCH();
  exclusive_sum(kept_before, kept_before, tiles + 1, scratch, stream);
  return kept_before;
}

[[noreturn]] void refuse(const Job& job, const OutOfMemory& error) {
  if (job.pairs == 0) throw error;
  throw OutOfMemory("The Gaussians make " + with_commas(job.pairs) + " pairs (" +
                    human_bytes(static_cast<double>(job.pairs) * sizeof(int)) +
                    " of ids), which is too many. " + error.what());
}

}  // namespace

Job make_job(const Gaussians& gaussians, const Screen& screen, Band band, std::int64_t* offsets,
             DeviceBuffer<int>& ids, Scratch& scratch, Stream stream) {
  const int columns = screen.columns();
  const auto tile = static_cast<float>(screen.tile);
  Grid grid{tile, 1 / tile, columns, screen.rows(), band, band.rows * columns, nullptr};
  if (screen.mask != nullptr) {
    const int first_tile = band.first_row * columns;
    grid.kept_before = scan_mask(screen.mask + first_tile, grid.tiles, scratch, stream);
  }
  return {gaussians, static_cast<int>(gaussians.total()), grid, offsets, ids, scratch, stream};
}

Pairs emit_pairs(const Operation& operation, Job& job) {
  try {
    return operation.emit(job);
  } catch (const OutOfMemory& error) {
    refuse(job, error);
  }
}

void finish_lists(const Operation& operation, Job& job, const Pairs& pairs) {
  try {
    operation.finish(job, pairs);
  } catch (const OutOfMemory& error) {
    refuse(job, error);
  }
}

}  // namespace kwb::tiles
