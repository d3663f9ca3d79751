// The parts of the two kernels that bin Gaussians by patch. A block takes a chunk of Gaussians.
#pragma once

#include "chapters/04_tiles/kernels/patch_bins.cuh"

namespace kwb::tiles {

// The more Gaussians a block takes, the longer its run in each patch's list.
constexpr int kChunkSize = 2048;
constexpr int kWarpShare = kChunkSize / kWarps;
constexpr int kChunkBatch = 4;  // Gaussians whose loads a thread has in flight
constexpr int kPatchesPerThread = kMaxPatches / kThreads;

// A lane takes a footprint of up to this many patches alone. Its warp would wait for a larger one.
constexpr int kSmallFootprint = 6;

struct Seen {
  Rect rect;
  std::uint32_t depth;
  int id;
};

// As four words, a Gaussian is one load or store, and four shuffles.
__device__ inline uint4 pack(const Seen& seen) {
  const Rect rect = seen.rect;
  return make_uint4(rect.left | unsigned{rect.top} << 16, rect.right | unsigned{rect.bottom} << 16,
                    seen.depth, seen.id);
}

__device__ inline Seen unpack(uint4 words) {
  const auto low = [](unsigned word) { return static_cast<int>(word & 0xffff); };
  const auto high = [](unsigned word) { return static_cast<int>(word >> 16); };
  return {make_rect(low(words.x), high(words.x), low(words.y), high(words.y)), words.z,
          static_cast<int>(words.w)};
}

__device__ inline Seen from_lane(const Seen& mine, int lane) {
  const uint4 words = pack(mine);
  return unpack(
      make_uint4(__shfl_sync(kFullMask, words.x, lane), __shfl_sync(kFullMask, words.y, lane),
                 __shfl_sync(kFullMask, words.z, lane), __shfl_sync(kFullMask, words.w, lane)));
}

__device__ inline bool is_large(const Seen& seen) {
  return area(patches_under(seen.rect)) > kSmallFootprint;
}

// Calls visit(gaussian, column, row) for each patch of this lane's Gaussian, unless it is large.
template <class Visit>
__device__ void for_each_patch_if_small(const Seen& mine, Visit visit) {
  const Rect under = patches_under(mine.rect);
  // One loop and not two: the warp then repeats it as often as its largest footprint needs, and not
  // its widest times its tallest.
  int column = under.left;
  for (int row = is_large(mine) ? under.bottom : under.top; row < under.bottom;) {
    visit(mine, column, row);
    if (++column == under.right) {
      column = under.left;
      ++row;
    }
  }
}

// The same for every Gaussian: the warp shares the patches of a large one. All lanes must call.
template <class Visit>
__device__ void for_each_patch(const Seen& mine, Visit visit) {
  for_each_patch_if_small(mine, visit);
  for (unsigned large = __ballot_sync(kFullMask, is_large(mine)); large != 0; large &= large - 1) {
    const Seen theirs = from_lane(mine, __ffs(static_cast<int>(large)) - 1);
    const Rect shared = patches_under(theirs.rect);
    const int width = shared.right - shared.left;
#pragma unroll 1
    for (int nth = lane_index(); nth < area(shared); nth += kWarpSize) {
      visit(theirs, shared.left + nth % width, shared.top + nth / width);
    }
  }
}

// Counts a footprint of any size by four atomics at its corners, so that a scene with far too many
// pairs is refused as quickly as any other is counted.
struct CornerCounts {
  int counts[kMaxPatches];

  __device__ void add(Rect under, const Patches& patches) {
    const auto mark = [&](int column, int row, int change) {
      if (column < patches.columns && row < patches.rows) {
        atomicAdd(&counts[row * patches.columns + column], change);
      }
    };
    mark(under.left, under.top, 1);
    mark(under.right, under.top, -1);
    mark(under.left, under.bottom, -1);
    mark(under.right, under.bottom, 1);
  }

  // Running sums along the rows and then down the columns leave each patch's count. All threads
  // must call, after a barrier. Without a footprint there is no need.
  __device__ void spread(const Patches& patches) {
    const auto sum_lines = [&](int lines, int line_stride, int length, int stride) {
      for (int line = static_cast<int>(threadIdx.x); line < lines; line += kThreads) {
        int sum = 0;
        for (int nth = 0; nth < length; ++nth) {
          int& count = counts[line * line_stride + nth * stride];
          count = sum += count;
        }
      }
      __syncthreads();  // all lines are summed
    };
    sum_lines(patches.rows, patches.columns, patches.columns, 1);
    sum_lines(patches.columns, 1, patches.rows, patches.columns);
  }
};

// A thread's part of a chunk's runs. Each size is two in one, so that one scan sums both: of the
// patch's whole list in the high half, and of this chunk's run in the low.
struct ThreadRuns {
  std::uint64_t sizes[kPatchesPerThread];
  int offsets[kPatchesPerThread];
  std::uint64_t sum;
};

__device__ inline ThreadRuns load_runs(const Chunks& chunks, int chunk, const Patches& patches) {
  ThreadRuns mine{};
  for (int nth = 0; nth < kPatchesPerThread; ++nth) {
    const int patch = static_cast<int>(threadIdx.x) * kPatchesPerThread + nth;
    const Run run = patch < patches.count ? chunks.runs[chunk * patches.count + patch] : Run{};
    mine.offsets[nth] = run.offset;
    mine.sizes[nth] = static_cast<std::uint64_t>(chunks.survey->sizes[patch]) << 32 | run.size;
    mine.sum += mine.sizes[nth];
  }
  return mine;
}

// Lays the chunk's runs end to end in numbered slots, and returns how many slots that takes. Slot s
// of a patch's run belongs at s + shifts[patch] in the bins. All threads must call.
__device__ inline int place_runs(const ThreadRuns& mine, const Patches& patches, const Bins& bins,
                                 int* first_slots, int* shifts) {
  auto [before, total] = block_scan(mine.sum);
  for (int nth = 0; nth < kPatchesPerThread; ++nth) {
    const int patch = static_cast<int>(threadIdx.x) * kPatchesPerThread + nth;
    const int list_start = static_cast<int>(before >> 32);
    const int first_slot = static_cast<int>(before);
    first_slots[patch] = first_slot;
    shifts[patch] = list_start + mine.offsets[nth] - first_slot;
    if (blockIdx.x == 0 && patch < patches.count) bins.starts[patch] = list_start;
    before += mine.sizes[nth];
  }
  if (thread_index() == 0) bins.starts[patches.count] = static_cast<int>(total >> 32);
  __syncthreads();  // every run has its place
  return static_cast<int>(total);
}

// Room for a pass over the job's Gaussians, with the survey cleared.
Chunks take_chunks(Job& job);
Bins take_bins(Job& job, int capacity);

}  // namespace kwb::tiles
