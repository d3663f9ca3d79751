// The kernel of v8_local_sort.cu, for the variants after it, and the plan that it follows.
#include "chapters/04_tiles/kernels/patch_sort.cuh"

#include <algorithm>
#include <numeric>
#include <vector>

#include "common/cuda/check.cuh"

namespace kwb::tiles {
namespace {

// What a block's dynamic shared memory holds for each Gaussian: its key, its shape, and its part of
// a bucket's counter.
constexpr int kBytesPerSlot =
    sizeof(std::uint64_t) + sizeof(std::uint16_t) + sizeof(int) / kGuessesPerBucket;
constexpr int kStaticBytes = 9 * 1024;  // the histogram, and a little more

// A histogram of a patch's depths says roughly where in its list each depth belongs. One counting
// sort on that guess leaves every Gaussian in a bucket with a handful of others, where it finds its
// rank by looking at them all.
__global__ void __launch_bounds__(kMaxThreads)
    sort_slices(Bins bins, Plan plan, std::uint32_t* keys, int* ids, int* crowded) {
  __shared__ int bin_starts[kHistogramBins + 1];
  extern __shared__ std::uint64_t slot_keys[];  // the depth above the id, so that no two are equal
  auto* slot_shapes = reinterpret_cast<std::uint16_t*>(slot_keys + plan.capacity);
  auto* bucket_ends = reinterpret_cast<int*>(slot_shapes + plan.capacity);
  __shared__ int nearer;  // Gaussians that belong to earlier slices

  const int patch = plan.tasks[blockIdx.x] / kMaxSlices;
  const int slice = plan.tasks[blockIdx.x] % kMaxSlices;
  const std::int64_t start = bins.starts[patch];
  const int size = static_cast<int>(bins.starts[patch + 1] - start);
  const int slices = slices_for(size, plan.capacity);
  const int first_guess = size * slice / slices;
  const int end_guess = size * (slice + 1) / slices;
  const int buckets = ceil_div(end_guess - first_guess, kGuessesPerBucket);
  const std::uint32_t* depths = bins.depths + start;
  const PatchPair* pairs = bins.pairs + start;

  const int thread = static_cast<int>(threadIdx.x);
  const int threads = static_cast<int>(blockDim.x);
  for (int bin = thread; bin <= kHistogramBins; bin += threads) bin_starts[bin] = 0;
  for (int bucket = thread; bucket <= buckets; bucket += threads) bucket_ends[bucket] = 0;
  if (thread == 0) nearer = 0;
  __syncthreads();  // the counters are clear

  const Histogram histogram{plan.nearest, plan.stretch, bin_starts};
  const auto load_depth = [&](int nth) { return depths[nth]; };
  for_each(size, load_depth, [&](std::uint32_t depth) { atomicAdd(histogram.bin_of(depth), 1); });
  scan_in_place(bin_starts, kHistogramBins + 1);

  const auto bucket_of = [&](int guess) {
    return static_cast<unsigned>(guess - first_guess) / kGuessesPerBucket;
  };
  int my_nearer = 0;
  for_each(size, load_depth, [&](std::uint32_t depth) {
    const int guess = histogram.guess_rank(depth);
    my_nearer += guess < first_guess ? 1 : 0;
    if (guess >= first_guess && guess < end_guess) atomicAdd(&bucket_ends[bucket_of(guess)], 1);
  });
  my_nearer = warp_sum(my_nearer);
  if (lane_index() == 0) atomicAdd(&nearer, my_nearer);
  const int largest = scan_in_place(bucket_ends, buckets + 1);
  const int held = bucket_ends[buckets];
  if (__syncthreads_or(largest > kBucketLimit || held > plan.capacity)) {
    if (thread == 0) atomicOr(crowded, 1);
    return;
  }

  // Each bucket's counter moves from its start to its end.
  const auto load_all = [&](int nth) { return Loaded{depths[nth], pairs[nth]}; };
  for_each(size, load_all, [&](const Loaded& loaded) {
    const int guess = histogram.guess_rank(loaded.depth);
    if (guess < first_guess || guess >= end_guess) return;
    const int slot = atomicAdd(&bucket_ends[bucket_of(guess)], 1);
    slot_keys[slot] =
        std::uint64_t{loaded.depth} << kDepthBits | static_cast<unsigned>(loaded.pair.id);
    slot_shapes[slot] = static_cast<std::uint16_t>(loaded.pair.key % (1 << kShapeBits));
  });
  __syncthreads();  // the buckets are full

  for (int slot = thread; slot < held; slot += threads) {
    const std::uint64_t key = slot_keys[slot];
    const unsigned bucket = bucket_of(histogram.guess_rank(key >> kDepthBits));
    const int begin = bucket == 0 ? 0 : bucket_ends[bucket - 1];
    const int end = bucket_ends[bucket];
    int rank = nearer + begin;
#pragma unroll 1
    for (int other = begin; other < end; ++other) rank += slot_keys[other] < key ? 1 : 0;
    keys[start + rank] = patch << kShapeBits | slot_shapes[slot];
    ids[start + rank] = static_cast<int>(key);
  }
}

// The most Gaussians that one block of the current device can hold.
int device_capacity() { return (most_shared_bytes() - kStaticBytes) / kBytesPerSlot / 8 * 8; }

int dynamic_bytes(int capacity) { return capacity * kBytesPerSlot + static_cast<int>(sizeof(int)); }

}  // namespace

int most_shared_bytes() {
  int device = 0;
  int bytes = 0;
  KWB_CHECK(cudaGetDevice(&device));
  KWB_CHECK(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
  return bytes;
}

int longest_list(const Survey& found) {
  return *std::max_element(found.sizes, found.sizes + kMaxPatches);
}

bool suits_patch_sort(const Survey& found) {
  const int capacity = device_capacity();
  int blocks = 0;
  for (const int size : found.sizes) {
    if (slices_for(size, capacity) > kMaxSlices) return false;
    blocks += slices_for(size, capacity);
  }
  return blocks <= kMaxBlocks;
}

int most_slices(const Survey& found) { return slices_for(longest_list(found), device_capacity()); }

Pairs launch_sort(SortKernel kernel, Job& job, const Bins& bins, const Survey& found,
                  Survey* survey) {
  // The longest lists start first, so that the short ones fill the gaps at the end.
  std::vector<int> patches(patches_of(job.grid).count);
  std::iota(patches.begin(), patches.end(), 0);
  std::sort(patches.begin(), patches.end(),
            [&](int a, int b) { return found.sizes[a] > found.sizes[b]; });
  const int longest = found.sizes[patches.front()];

  const int most = device_capacity();
  const std::uint32_t nearest = ~found.inverted_nearest;
  Plan plan{std::min(most, ceil_div(longest, 8) * 8),
            nearest,
            UINT32_MAX / std::max(found.farthest - nearest, 1U),
            {}};
  int blocks = 0;
  for (const int patch : patches) {
    for (int slice = 0; slice < slices_for(found.sizes[patch], plan.capacity); ++slice) {
      plan.tasks[blocks++] = patch * kMaxSlices + slice;
    }
  }

  // Short lists get small blocks, so that several fit a multiprocessor.
  const int threads =
      std::clamp(ceil_div(longest, kWarpSize * 8) * kWarpSize, 2 * kWarpSize, kMaxThreads);
  // Always the most, because other host threads share this setting.
  KWB_CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 dynamic_bytes(most)));
  auto* keys = job.scratch.take<std::uint32_t>(found.patch_pairs);
  auto* ids = job.scratch.take<int>(found.patch_pairs);
  kernel<<<blocks, threads, dynamic_bytes(plan.capacity), job.stream>>>(bins, plan, keys, ids,
                                                                        &survey->crowded);
  KWB_CHECK_LAUNCH();
  return {.count = static_cast<std::int64_t>(found.patch_pairs),
          .keys = keys,
          .ids = ids,
          .starts = bins.starts,
          .abandoned = &survey->crowded};
}

Pairs sort_patches(Job& job, const Bins& bins, const Survey& found, Survey* survey) {
  return launch_sort(sort_slices, job, bins, found, survey);
}

}  // namespace kwb::tiles
