// depth_buckets still writes the (patch, Gaussian) pairs only for a radix sort to read them twice
// and write them again. A screen has few patches, so a block can count its pairs in each of them,
// and after one scan write each pair straight to its sorted place. Footprints are rectangles: the
// Gaussians in a patch are those in its column AND in its row, which is one instruction for 32.
#include "chapters/04_tiles/pair_sort.cuh"
#include "chapters/04_tiles/patches.cuh"
#include "chapters/04_tiles/steps.cuh"
#include "common/cuda/primitives.hpp"
#include "common/harness/variant.hpp"

namespace kwb::tiles {
namespace {

// A block takes a chunk of consecutive Gaussians, 32 to a word.
constexpr int kWords = 32;
constexpr int kChunkSize = kWords * kWarpSize;
constexpr int kWordsPerWarp = kWords / kWarps;

// The work grows with patches x Gaussians, so a larger screen is left to the radix sort. These
// limits hold one 4K image or four of 1920 x 1080, in tiles of 16 pixels.
constexpr int kMaxPatches = 1024;
constexpr int kMaxLines = 128;

// Pairs that wait in shared memory for a coalesced store.
constexpr int kWindow = 4096;

// The lines are the columns of patches, followed by their rows. Bit g of crossing[w][line] says
// whether Gaussian g of word w reaches into that line.
using Crossing = unsigned[kWords][kMaxLines];

// Bits [begin, end) of a word. Either may lie outside it.
__device__ unsigned bit_range(int begin, int end) {
  const auto below = [](int bit) { return __funnelshift_lc(kFullMask, 0U, max(bit, 0)); };
  return below(end) & ~below(begin);
}

__device__ int chunk_slot(int item) { return item * kThreads + static_cast<int>(threadIdx.x); }
__device__ int rank_of(int slot) { return static_cast<int>(blockIdx.x) * kChunkSize + slot; }

__device__ void load_rects(const DepthOrder& order, Rect (&rects)[kWordsPerWarp]) {
  for (int item = 0; item < kWordsPerWarp; ++item) {
    const int rank = rank_of(chunk_slot(item));
    rects[item] = rank < order.count ? order.rects[rank] : Rect{};
  }
}

__device__ void find_crossings(const Rect (&rects)[kWordsPerWarp], const Patches& patches,
                               Crossing& crossing) {
  for (int first = 0; first < patches.columns + patches.rows; first += kWarpSize) {
    const int first_row = first - patches.columns;
    for (int item = 0; item < kWordsPerWarp; ++item) {
      const Rect under = patches_under(rects[item]);
      const unsigned lines = bit_range(under.left - first, under.right - first) |
                             bit_range(under.top - first_row, under.bottom - first_row);
      crossing[chunk_slot(item) / kWarpSize][first + lane_index()] = warp_transpose(lines);
    }
  }
}

// The counters lie by patch and then by chunk, which is the order of the sorted pairs.
__device__ std::size_t counter_of(int patch) {
  return static_cast<std::size_t>(patch) * gridDim.x + blockIdx.x;
}

__global__ void count_chunks(DepthOrder order, Patches patches, int* counts) {
  __shared__ Crossing crossing;

  Rect rects[kWordsPerWarp];
  load_rects(order, rects);
  find_crossings(rects, patches, crossing);
  __syncthreads();  // every word is there

  for (int patch = static_cast<int>(threadIdx.x); patch < patches.count; patch += kThreads) {
    const int column = patch % patches.columns;
    const int row_line = patches.columns + patch / patches.columns;
    int count = 0;
    for (const auto& word : crossing) count += __popc(word[column] & word[row_line]);
    counts[counter_of(patch)] = count;
  }
  if (thread_index() == 0) counts[counter_of(patches.count)] = 0;  // its start is the total
}

__global__ void write_chunks(DepthOrder order, Patches patches, const int* starts,
                             std::int64_t* patch_starts, std::uint32_t* keys, int* ids) {
  struct alignas(4) Staged {
    std::uint16_t slot;    // of the Gaussian in the chunk
    std::uint16_t thread;  // that looks after the patch
  };
  struct alignas(8) Target {
    int shift;  // from a pair's number in the block to its place in the result
    std::uint16_t column, row;
  };
  __shared__ Crossing crossing;
  __shared__ Staged staged[kWindow];
  __shared__ Target targets[kThreads];

  Rect rects[kWordsPerWarp];
  load_rects(order, rects);
  find_crossings(rects, patches, crossing);
  if (thread_index() == 0) patch_starts[patches.count] = order.patch_pairs;

  for (int first_patch = 0; first_patch < patches.count; first_patch += kThreads) {
    const int patch = first_patch + static_cast<int>(threadIdx.x);
    const bool has_patch = patch < patches.count;
    const int start = has_patch ? starts[counter_of(patch)] : 0;
    const int count = has_patch ? starts[counter_of(patch) + 1] - start : 0;
    if (has_patch && blockIdx.x == 0) patch_starts[patch] = start;
    const int column = patch % patches.columns;
    const int row = patch / patches.columns;

    __syncthreads();  // the crossings are there, and the last round is over
    const auto sum = block_scan(count);
    targets[threadIdx.x] = {start - sum.before, static_cast<std::uint16_t>(column),
                            static_cast<std::uint16_t>(row)};

    for (int window = 0; window < sum.total; window += kWindow) {
      int next = sum.before - window;
      if (count > 0 && next < kWindow && next + count > 0) {
        for (int word = 0; word < kWords; ++word) {
          unsigned inside = crossing[word][column] & crossing[word][patches.columns + row];
          for (; inside != 0; inside &= inside - 1, ++next) {
            const int slot = word * kWarpSize + __ffs(static_cast<int>(inside)) - 1;
            if (next >= 0 && next < kWindow) {
              staged[next] = {static_cast<std::uint16_t>(slot),
                              static_cast<std::uint16_t>(threadIdx.x)};
            }
          }
        }
      }
      __syncthreads();  // the window is full

      const int size = min(sum.total - window, kWindow);
      for (int nth = static_cast<int>(threadIdx.x); nth < size; nth += kThreads) {
        const Staged pair = staged[nth];
        const Target target = targets[pair.thread];
        const int rank = rank_of(pair.slot);
        const int place = target.shift + window + nth;
        keys[place] = patch_key(order.rects[rank], target.column, target.row, patches.columns);
        ids[place] = order.ids[rank];
      }
      __syncthreads();  // before the next window replaces it
    }
  }
}

Pairs emit(Job& job) {
  const DepthOrder order = order_by_buckets(job);
  const Patches patches = patches_of(job.grid);
  if (order.count == 0 || order.patch_pairs > INT32_MAX || patches.count > kMaxPatches ||
      patches.columns + patches.rows > kMaxLines) {
    return write_patch_pairs(job, order);
  }

  auto* keys = job.scratch.take<std::uint32_t>(order.patch_pairs);
  auto* ids = job.scratch.take<int>(order.patch_pairs);
  auto* patch_starts = job.scratch.take<std::int64_t>(patches.count + 1);
  const int chunks = ceil_div(order.count, kChunkSize);
  const std::size_t counters = static_cast<std::size_t>(patches.count) * chunks + 1;
  auto* starts = job.scratch.take<int>(counters);
  count_chunks<<<chunks, kThreads, 0, job.stream>>>(order, patches, starts);
  KWB_CHECK_LAUNCH();
  exclusive_sum(starts, starts, counters, job.scratch, job.stream);
  write_chunks<<<chunks, kThreads, 0, job.stream>>>(order, patches, starts, patch_starts, keys,
                                                    ids);
  KWB_CHECK_LAUNCH();
  return {.count = order.patch_pairs, .keys = keys, .ids = ids, .starts = patch_starts};
}

KWB_VARIANT(Operation,
            {.name = "counting_sort",
             .idea = "Count each block's pairs by patch, and write them already sorted."},
            {emit, split_patches});

}  // namespace
}  // namespace kwb::tiles
