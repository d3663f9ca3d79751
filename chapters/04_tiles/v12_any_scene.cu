// no_waiting falls back on the radix sort for long lists, for crowded depths and for many cameras,
// and often only after it has paid for an attempt. Here such a scene keeps its bins, and gets a
// sort that suits it. The bins are filled by the kernel of step 11, in kernels/patch_bins.cu.
#include <algorithm>

#include "chapters/04_tiles/extras/bands.cuh"
#include "chapters/04_tiles/extras/sample_sort.cuh"
#include "chapters/04_tiles/kernels/checkpoint.cuh"
#include "chapters/04_tiles/kernels/steps.cuh"
#include "common/harness/variant.hpp"

namespace kwb::tiles {
namespace {

// For whatever does not suit this method.
Pairs fall_back(Job& job) { return write_patch_pairs(job, order_by_depth(job)); }

// Most Gaussians touch one patch, and some none.
constexpr std::int64_t kGuessedPairsPerGaussian = 2;

// The histogram is the quicker sort, while few blocks share a list and the depths differ.
Pairs sort_bins(Job& job, const Bins& bins, const Survey& found, Survey* survey) {
  constexpr int kFewSlices = 4;
  const bool is_flat = found.farthest == ~found.inverted_nearest;
  if (is_flat || most_slices(found) > kFewSlices || !suits_patch_sort(found)) {
    return sample_sort(job, bins, found);
  }
  Pairs sorted = sort_patches(job, bins, found, survey);
  sorted.retry = [bins, found](Job& again) { return sample_sort(again, bins, found); };
  return sorted;
}

Pairs emit(Job& job) {
  if (patches_of(job.grid).count > kMaxPatches) {
    const std::optional<Pairs> joined = emit_in_bands(job, sort_bins);
    return joined ? *joined : fall_back(job);
  }

  const Chunks chunks = survey_gaussians(job);
  auto& surveyed = job.scratch.kept<Checkpoint>();
  surveyed.place(job.stream);
  const auto guess =
      std::min<std::int64_t>(job.gaussian_count * kGuessedPairsPerGaussian, INT32_MAX);
  Bins bins = fill_bins(job, chunks, static_cast<int>(guess));

  const Survey found = surveyed.read(chunks.survey);
  job.set_pairs(static_cast<std::int64_t>(found.pairs));
  if (job.pairs == 0) return {};
  if (!suits_sample_sort(found)) return fall_back(job);
  const int count = static_cast<int>(found.patch_pairs);
  if (count > bins.capacity) bins = fill_bins(job, chunks, count);
  return sort_bins(job, bins, found, chunks.survey);
}

void finish(Job& job, const Pairs& pairs) {
  auto& sorted = job.scratch.kept<Checkpoint>();
  sorted.place(job.stream);
  split_patches(job, pairs);
  if (pairs.abandoned != nullptr && sorted.read(pairs.abandoned) != 0) {
    split_patches(job, pairs.retry(job));
  }
}

KWB_VARIANT(Operation,
            {.name = "any_scene",
             .idea = "A crowded scene gets a sample sort, and many cameras go in bands."},
            {emit, finish});

}  // namespace
}  // namespace kwb::tiles
