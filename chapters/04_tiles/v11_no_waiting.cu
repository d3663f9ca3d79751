// patch_first stops twice to tell the host something: how long the lists are, and whether the sort
// gave up. Each time the card stands idle while a few bytes cross the bus and the next launch comes
// back. Here the host guesses the answer and queues the next kernel first, and only then asks, on
// another stream. A wrong guess wastes a launch, and the work is done again.
#include <algorithm>

#include "chapters/04_tiles/kernels/checkpoint.cuh"
#include "chapters/04_tiles/kernels/chunks.cuh"
#include "chapters/04_tiles/kernels/pair_sort.cuh"
#include "chapters/04_tiles/kernels/steps.cuh"
#include "common/harness/variant.hpp"

namespace kwb::tiles {
namespace {

// Pairs that wait in shared memory for a coalesced store. A chunk seldom makes more.
constexpr int kStagedPairs = 3072;

__global__ void bin_chunks(Chunks chunks, Patches patches, Bins bins) {
  __shared__ int next_slots[kMaxPatches];
  __shared__ int shifts[kMaxPatches];  // from a slot to its place in the bins
  __shared__ std::uint32_t staged_depths[kStagedPairs];
  __shared__ PatchPair staged_pairs[kStagedPairs];

  // Backwards, because the chunks that were written last are still in the L2 cache.
  const int chunk = chunks.count - 1 - static_cast<int>(blockIdx.x);
  const int share = chunk * kWarps + warp_index();
  const int visible = chunks.warp_counts[share];
  const bool fits = chunks.survey->patch_pairs <= static_cast<unsigned>(bins.capacity);
  const auto load = [&](int done) {
    const int nth = done + lane_index();
    return nth < visible ? chunks.visible[share * kWarpShare + nth] : uint4{};
  };

  const ThreadRuns runs = load_runs(chunks, chunk, patches);
  uint4 batch[kChunkBatch];
#pragma unroll
  for (int item = 0; item < kChunkBatch; ++item) batch[item] = load(item * kWarpSize);
  if (!fits) return;
  const int slots = place_runs(runs, patches, bins, next_slots, shifts);

  const auto put = [&](const Seen& gaussian, int column, int row) {
    const int patch = row * patches.columns + column;
    const int slot = atomicAdd(&next_slots[patch], 1);
    const PatchPair pair{patch_key(gaussian.rect, column, row, patches.columns), gaussian.id};
    if (slot < kStagedPairs) {
      staged_depths[slot] = gaussian.depth;
      staged_pairs[slot] = pair;
    } else {
      bins.depths[slot + shifts[patch]] = gaussian.depth;
      bins.pairs[slot + shifts[patch]] = pair;
    }
  };
  for (int done = 0; done < visible; done += kChunkBatch * kWarpSize) {
#pragma unroll
    for (int item = 0; item < kChunkBatch; ++item) {
      if (done + item * kWarpSize >= visible) break;
      for_each_patch(unpack(batch[item]), put);
      batch[item] = load(done + (kChunkBatch + item) * kWarpSize);
    }
  }
  __syncthreads();  // the pairs are staged

  const int staged = min(slots, kStagedPairs);
  for (int slot = static_cast<int>(threadIdx.x); slot < staged; slot += kThreads) {
    const PatchPair pair = staged_pairs[slot];
    const int place = slot + shifts[pair.key >> kShapeBits];
    bins.depths[place] = staged_depths[slot];
    bins.pairs[place] = pair;
  }
}

Bins bin_pairs(Job& job, const Chunks& chunks, int capacity) {
  const Bins bins = take_bins(job, capacity);
  bin_chunks<<<chunks.count, kThreads, 0, job.stream>>>(chunks, patches_of(job.grid), bins);
  KWB_CHECK_LAUNCH();
  return bins;
}

// For whatever does not suit this method.
Pairs fall_back(Job& job) { return write_patch_pairs(job, order_by_depth(job)); }

// Most Gaussians touch one patch, and some none.
constexpr std::int64_t kGuessedPairsPerGaussian = 2;

Pairs emit(Job& job) {
  if (patches_of(job.grid).count > kMaxPatches) return fall_back(job);

  const Chunks chunks = survey_gaussians(job);
  auto& surveyed = job.scratch.kept<Checkpoint>();
  surveyed.place(job.stream);
  const auto guess =
      std::min<std::int64_t>(job.gaussian_count * kGuessedPairsPerGaussian, INT32_MAX);
  Bins bins = bin_pairs(job, chunks, static_cast<int>(guess));

  const Survey found = surveyed.read(chunks.survey);
  job.set_pairs(static_cast<std::int64_t>(found.pairs));
  if (job.pairs == 0) return {};
  if (!suits_patch_sort(found)) return fall_back(job);
  const int count = static_cast<int>(found.patch_pairs);
  if (count > bins.capacity) bins = bin_pairs(job, chunks, count);
  return sort_patches(job, bins, found, chunks.survey);
}

void finish(Job& job, const Pairs& pairs) {
  auto& sorted = job.scratch.kept<Checkpoint>();
  sorted.place(job.stream);
  split_patches(job, pairs);
  if (pairs.abandoned != nullptr && sorted.read(pairs.abandoned) != 0) {
    split_patches(job, fall_back(job));
  }
}

KWB_VARIANT(Operation,
            {.name = "no_waiting",
             .idea = "Queue the next kernel on a guess, and read the counts back while it runs."},
            {emit, finish});

}  // namespace
}  // namespace kwb::tiles
