// Many cameras have more patches than a block has counters. But a Gaussian belongs to one camera,
// so a band of a few cameras is a job of its own, and the bands' sorted lists are laid end to end.
#include "chapters/04_tiles/extras/bands.cuh"

#include <algorithm>
#include <vector>

#include "chapters/04_tiles/extras/sample_sort.cuh"
#include "chapters/04_tiles/kernels/checkpoint.cuh"

namespace kwb::tiles {
namespace {

// With fewer, a band's launches and waits cost more than the radix sort's passes.
constexpr int kLeastBandGaussians = 1 << 20;

struct BandJob {
  Job job;
  int first_id;
  int first_patch;
  Chunks chunks{};
  Survey found{};
};

// `rows` rows of the job's tiles from `top` on, with the Gaussians of the cameras that they show.
BandJob cut_band(const Job& whole, int top, int rows) {
  const Grid& grid = whole.grid;
  const int first_row = grid.band.first_row + top;
  const int first_camera = first_row / grid.camera_rows;
  const int first_id = first_camera * whole.gaussians.count;
  const auto skipped = static_cast<std::size_t>(first_id);

  Job job = whole;
  job.gaussians.means2d += 2 * skipped;
  job.gaussians.radii += job.gaussians.one_radius ? skipped : 2 * skipped;
  job.gaussians.depths += skipped;
  job.gaussians.cameras = ceil_div(first_row + rows, grid.camera_rows) - first_camera;
  job.gaussian_count = static_cast<int>(job.gaussians.total());
  job.grid.band = {first_row - first_camera * grid.camera_rows, rows};
  job.grid.tiles = rows * grid.columns;
  if (grid.kept_before != nullptr) job.grid.kept_before += std::ptrdiff_t{top} * grid.columns;
  return {job, first_id, top / kPatchHeight * patches_of(grid).columns};
}

// None if the bands would be small, or would read the same Gaussians over and over.
std::vector<BandJob> cut_bands(const Job& job) {
  const int all_rows = job.grid.band.rows;
  const int most_rows = kMaxPatches / patches_of(job.grid).columns * kPatchHeight;
  if (job.gaussians.camera_ids != nullptr || most_rows < job.grid.camera_rows ||
      job.gaussian_count / ceil_div(all_rows, most_rows) < kLeastBandGaussians) {
    return {};
  }
  std::vector<BandJob> bands;
  for (int top = 0; top < all_rows; top += most_rows) {
    bands.push_back(cut_band(job, top, std::min(most_rows, all_rows - top)));
  }
  return bands;
}

struct Joined {
  std::uint32_t* keys;
  int* ids;
  std::int64_t* starts;
};

// The split reads no more of a key than its shape, so keys keep the band's numbers for the patches.
__global__ void append_band(Joined band, int count, const int* abandoned, int lists, int first_id,
                            std::int64_t first_pair, Joined joined) {
  if (abandoned != nullptr && *abandoned != 0) return;
  const int nth = thread_index();
  if (nth <= lists) joined.starts[nth] = first_pair + (count > 0 ? band.starts[nth] : 0);
  if (nth >= count) return;
  joined.keys[first_pair + nth] = band.keys[nth];
  joined.ids[first_pair + nth] = first_id + band.ids[nth];
}

void append(const BandJob& band, const Pairs& sorted, std::int64_t first_pair, Joined joined) {
  const auto count = static_cast<int>(sorted.count);
  const int lists = patches_of(band.job.grid).count;
  joined.starts += band.first_patch;
  append_band<<<std::max(count, lists) / kThreads + 1, kThreads, 0, band.job.stream>>>(
      {static_cast<std::uint32_t*>(sorted.keys), sorted.ids,
       const_cast<std::int64_t*>(sorted.starts)},
      count, sorted.abandoned, lists, band.first_id, first_pair, joined);
  KWB_CHECK_LAUNCH();
}

}  // namespace

std::optional<Pairs> emit_in_bands(Job& job, SortBins sort) {
  std::vector<BandJob> bands = cut_bands(job);
  if (bands.empty()) return std::nullopt;
  for (BandJob& band : bands) band.chunks = survey_gaussians(band.job);
  auto& checkpoint = job.scratch.kept<Checkpoint>();
  checkpoint.place(job.stream);
  std::int64_t pairs = 0;
  std::int64_t patch_pairs = 0;
  for (BandJob& band : bands) {
    band.found = checkpoint.read(band.chunks.survey);
    if (!suits_sample_sort(band.found)) return std::nullopt;
    pairs += static_cast<std::int64_t>(band.found.pairs);
    patch_pairs += static_cast<std::int64_t>(band.found.patch_pairs);
  }
  job.set_pairs(pairs);
  if (pairs == 0) return Pairs{};

  const Joined joined{job.scratch.take<std::uint32_t>(patch_pairs),
                      job.scratch.take<int>(patch_pairs),
                      job.scratch.take<std::int64_t>(patches_of(job.grid).count + 1)};
  const std::size_t mark = job.scratch.mark();
  std::int64_t first_pair = 0;
  for (BandJob& band : bands) {
    job.scratch.rewind(mark);
    const auto count = static_cast<int>(band.found.patch_pairs);
    const Pairs sorted = count == 0 ? Pairs{}
                                    : sort(band.job, fill_bins(band.job, band.chunks, count),
                                           band.found, band.chunks.survey);
    checkpoint.place(job.stream);
    append(band, sorted, first_pair, joined);
    if (sorted.abandoned != nullptr && checkpoint.read(sorted.abandoned) != 0) {
      append(band, sorted.retry(band.job), first_pair, joined);
    }
    first_pair += count;
  }
  return Pairs{
      .count = patch_pairs, .keys = joined.keys, .ids = joined.ids, .starts = joined.starts};
}

}  // namespace kwb::tiles
