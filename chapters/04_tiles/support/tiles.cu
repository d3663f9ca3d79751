#include "chapters/04_tiles/tiles.hpp"

#include <string>

#include "chapters/04_tiles/kernels/job.hpp"
#include "chapters/04_tiles/support/scene.hpp"
#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/harness/variant.hpp"

namespace kwb::tiles {
namespace {

void require_pixels(int pixels, const std::string& what) {
  if (pixels < 1 || pixels > kMaxPixels) {
    throw InputError(what + " must be from 1 to " + with_commas(kMaxPixels) + " pixels, not " +
                     std::to_string(pixels) + ".");
  }
}

void require_at_most(std::int64_t count, int limit, const std::string& what) {
  if (count > limit) {
    throw InputError("All cameras together have " + with_commas(count) + " " + what +
                     ", and one call takes at most " + with_commas(limit) + ".");
  }
}

void require_aligned(const void* array, std::size_t bytes, const std::string& name) {
  if (reinterpret_cast<std::uintptr_t>(array) % bytes != 0) {
    throw InputError(name + " must be aligned to " + std::to_string(bytes) + " bytes.");
  }
}

}  // namespace

std::size_t tile_count(const Screen& screen, int cameras) {
  require_pixels(screen.width, "The image's width");
  require_pixels(screen.height, "The image's height");
  require_pixels(screen.tile, "A tile's side");
  if (cameras < 0) throw InputError("The number of cameras is negative.");
  const std::int64_t rows = std::int64_t{cameras} * screen.rows();
  require_at_most(rows, kMaxTileRows, "rows of tiles");
  require_at_most(rows * screen.columns(), kMaxTiles, "tiles");
  return rows * screen.columns();
}

void validate(const Scene& scene) {
  const std::size_t tiles = tile_count(scene.screen(), scene.cameras);
  const std::size_t count = scene.depths.size();
  require_at_most(static_cast<std::int64_t>(count), kMaxGaussians, "Gaussians");
  if (count != static_cast<std::size_t>(scene.cameras) * scene.gaussians().count ||
      scene.means2d.size() != 2 * count ||
      (scene.radii.size() != 2 * count && scene.radii.size() != count)) {
    throw InputError("means2d, radii and depths must hold the same Gaussians for each camera.");
  }
  if (!scene.mask.empty() && scene.mask.size() != tiles) {
    throw InputError("The mask must have a value for each of the " + with_commas(tiles) +
                     " tiles.");
  }
}

void intersect(const Gaussians& gaussians, const Screen& screen, std::int64_t* offsets,
               DeviceBuffer<int>& ids, Scratch& scratch, Stream stream, std::string_view variant) {
  const auto& operation = find_operation<Operation>(variant);
  tile_count(screen, gaussians.cameras);
  if (gaussians.count < 0) throw InputError("The number of Gaussians is negative.");
  const std::int64_t count = gaussians.total();
  require_at_most(count, kMaxGaussians, "Gaussians");
  if (count > 0 &&
      (gaussians.means2d == nullptr || gaussians.radii == nullptr || gaussians.depths == nullptr)) {
    throw InputError("means2d, radii and depths must not be null.");
  }
  if (offsets == nullptr) throw InputError("offsets must not be null.");
  require_aligned(gaussians.means2d, 2 * sizeof(float), "means2d");
  require_aligned(gaussians.radii, (gaussians.one_radius ? 1 : 2) * sizeof(int), "radii");
  require_aligned(gaussians.camera_ids, sizeof(std::int64_t), "camera_ids");

  scratch.rewind();
  const Band all_rows{0, gaussians.cameras * screen.rows()};
  Job job = make_job(gaussians, screen, all_rows, offsets, ids, scratch, stream);
  finish_lists(operation, job, emit_pairs(operation, job));
}

}  // namespace kwb::tiles
