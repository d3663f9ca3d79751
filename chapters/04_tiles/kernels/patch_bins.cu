// count_chunks of v9_patch_bins.cu and bin_chunks of v11_no_waiting.cu, for variants that change
// neither.
#include "chapters/04_tiles/kernels/chunks.cuh"
#include "common/cuda/check.cuh"

namespace kwb::tiles {
namespace {

__device__ int grid_warp() { return thread_index() / kWarpSize; }

// The order within a list is free, so an atomic can reserve each run, and no scan is needed.
__global__ void count_chunks(Gaussians gaussians, Grid grid, Patches patches, Chunks chunks) {
  __shared__ int sizes[kMaxPatches];
  __shared__ CornerCounts large;
  __shared__ int chunk_pairs;
  __shared__ int chunk_patch_pairs;
  __shared__ std::uint32_t chunk_farthest;
  __shared__ std::uint32_t chunk_nearest;
  const int thread = static_cast<int>(threadIdx.x);
  for (int patch = thread; patch < patches.count; patch += kThreads) {
    sizes[patch] = large.counts[patch] = 0;
  }
  if (thread == 0) {
    chunk_pairs = 0;
    chunk_patch_pairs = 0;
    chunk_farthest = 0;
    chunk_nearest = UINT32_MAX;
  }
  __syncthreads();  // the counters are clear

  const int first_id = grid_warp() * kWarpShare;
  bool has_large = false;
  int visible = 0;
  int pairs = 0;
  int patch_pairs = 0;
  std::uint32_t farthest = 0;
  std::uint32_t nearest = UINT32_MAX;
#pragma unroll 1
  for (int done = 0; done < kWarpShare; done += kChunkBatch * kWarpSize) {
    const auto id_of = [&](int item) { return first_id + done + item * kWarpSize + lane_index(); };
    Gaussian batch[kChunkBatch];
#pragma unroll
    for (int item = 0; item < kChunkBatch; ++item)
      batch[item] = load_gaussian(gaussians, id_of(item));
#pragma unroll
    for (int item = 0; item < kChunkBatch; ++item) {
      const Seen seen{footprint(batch[item], id_of(item), gaussians, grid),
                      depth_key(batch[item].depth), id_of(item)};
      const bool is_visible = seen.rect.right > 0;
      const unsigned voters = __ballot_sync(kFullMask, is_visible);
      if (is_visible) {
        chunks.visible[first_id + visible + lower_lanes(voters)] = pack(seen);
        pairs += count_pairs(grid, seen.rect);
        patch_pairs += area(patches_under(seen.rect));
        farthest = max(farthest, seen.depth);
        nearest = min(nearest, seen.depth);
      }
      visible += __popc(voters);
      has_large |= is_large(seen);
      if (is_large(seen)) large.add(patches_under(seen.rect), patches);
      for_each_patch_if_small(seen, [&](const Seen& /*gaussian*/, int column, int row) {
        atomicAdd(&sizes[row * patches.columns + column], 1);
      });
    }
  }
  pairs = warp_sum(pairs);
  patch_pairs = warp_sum(patch_pairs);
  farthest = warp_max(farthest);
  nearest = warp_min(nearest);
  if (lane_index() == 0) {
    chunks.warp_counts[grid_warp()] = visible;
    atomicAdd(&chunk_pairs, pairs);
    atomicAdd(&chunk_patch_pairs, patch_pairs);
    atomicMax(&chunk_farthest, farthest);
    atomicMin(&chunk_nearest, nearest);
  }
  if (__syncthreads_or(has_large) != 0) large.spread(patches);  // the chunk is counted

  Survey* survey = chunks.survey;
  if (thread == 0) {
    atomicAdd(&survey->patch_pairs, static_cast<unsigned long long>(chunk_patch_pairs));
    atomicAdd(&survey->pairs, static_cast<unsigned long long>(chunk_pairs));
    atomicMax(&survey->farthest, chunk_farthest);
    atomicMax(&survey->inverted_nearest, ~chunk_nearest);
  }
  for (int patch = thread; patch < patches.count; patch += kThreads) {
    const int size = sizes[patch] + large.counts[patch];
    const int offset = size > 0 ? atomicAdd(&survey->sizes[patch], size) : 0;
    chunks.runs[blockIdx.x * patches.count + patch] = {offset, size};
  }
}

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

}  // namespace

Chunks take_chunks(Job& job) {
  const Patches patches = patches_of(job.grid);
  const std::size_t count = job.gaussian_count / kChunkSize + 1;
  const Chunks chunks{static_cast<int>(count), job.scratch.take<uint4>(job.gaussian_count),
                      job.scratch.take<int>(count * kWarps),
                      job.scratch.take<Run>(count * patches.count), job.scratch.take<Survey>(1)};
  KWB_CHECK(cudaMemsetAsync(chunks.survey, 0, sizeof(Survey), job.stream));
  return chunks;
}

Bins take_bins(Job& job, int capacity) {
  return {capacity, job.scratch.take<std::int64_t>(patches_of(job.grid).count + 1),
          job.scratch.take<std::uint32_t>(capacity), job.scratch.take<PatchPair>(capacity)};
}

Chunks survey_gaussians(Job& job) {
  const Chunks chunks = take_chunks(job);
  count_chunks<<<chunks.count, kThreads, 0, job.stream>>>(job.gaussians, job.grid,
                                                          patches_of(job.grid), chunks);
  KWB_CHECK_LAUNCH();
  return chunks;
}

Bins fill_bins(Job& job, const Chunks& chunks, int capacity) {
  const Bins bins = take_bins(job, capacity);
  bin_chunks<<<chunks.count, kThreads, 0, job.stream>>>(chunks, patches_of(job.grid), bins);
  KWB_CHECK_LAUNCH();
  return bins;
}

}  // namespace kwb::tiles
