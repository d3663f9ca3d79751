// local_sort groups its pairs by patch with scans and a stable sort, which keep the order of the
// ids. But each list is sorted afterwards, so any order will do. Here atomics hand out the places,
// and two kernels do the whole grouping.
// The lists are sorted by the kernel of step 8, in kernels/patch_sort.cu.
#include "chapters/04_tiles/kernels/chunks.cuh"
#include "chapters/04_tiles/kernels/pair_sort.cuh"
#include "chapters/04_tiles/kernels/steps.cuh"
#include "common/harness/variant.hpp"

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

__global__ void bin_chunks(Chunks chunks, Patches patches, Bins bins) {
  __shared__ int next_slots[kMaxPatches];
  __shared__ int shifts[kMaxPatches];  // from a slot to its place in the bins

  // Backwards, because the chunks that were written last are still in the L2 cache.
  const int chunk = chunks.count - 1 - static_cast<int>(blockIdx.x);
  const int share = chunk * kWarps + warp_index();
  const int visible = chunks.warp_counts[share];
  const auto load = [&](int done) {
    const int nth = done + lane_index();
    return nth < visible ? chunks.visible[share * kWarpShare + nth] : uint4{};
  };

  const ThreadRuns runs = load_runs(chunks, chunk, patches);
  uint4 batch[kChunkBatch];
#pragma unroll
  for (int item = 0; item < kChunkBatch; ++item) batch[item] = load(item * kWarpSize);
  place_runs(runs, patches, bins, next_slots, shifts);

  const auto put = [&](const Seen& gaussian, int column, int row) {
    const int patch = row * patches.columns + column;
    const int slot = atomicAdd(&next_slots[patch], 1);
    const PatchPair pair{patch_key(gaussian.rect, column, row, patches.columns), gaussian.id};
    bins.depths[slot + shifts[patch]] = gaussian.depth;
    bins.pairs[slot + shifts[patch]] = pair;
  };
  for (int done = 0; done < visible; done += kChunkBatch * kWarpSize) {
#pragma unroll
    for (int item = 0; item < kChunkBatch; ++item) {
      if (done + item * kWarpSize >= visible) break;
      for_each_patch(unpack(batch[item]), put);
      batch[item] = load(done + (kChunkBatch + item) * kWarpSize);
    }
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

Pairs emit(Job& job) {
  if (patches_of(job.grid).count > kMaxPatches) return fall_back(job);

  const Chunks chunks = take_chunks(job);
  count_chunks<<<chunks.count, kThreads, 0, job.stream>>>(job.gaussians, job.grid,
                                                          patches_of(job.grid), chunks);
  KWB_CHECK_LAUNCH();
  const Survey found = read_back(chunks.survey, job.stream);
  job.set_pairs(static_cast<std::int64_t>(found.pairs));
  if (job.pairs == 0) return {};
  if (!suits_patch_sort(found)) return fall_back(job);

  const Bins bins = bin_pairs(job, chunks, static_cast<int>(found.patch_pairs));
  const Pairs sorted = sort_patches(job, bins, found, chunks.survey);
  return read_back(sorted.abandoned, job.stream) == 0 ? sorted : fall_back(job);
}

KWB_VARIANT(Operation,
            {.name = "patch_bins",
             .idea = "Atomics place the pairs in their patches, with no scan or radix sort."},
            {emit, split_patches});

}  // namespace
}  // namespace kwb::tiles
