// With the pairs out of the way, the largest cost is the depth sort: four passes, whatever the
// depths are. Yet a scene's depths are spread out. Cut their range into almost as many buckets as
// there are Gaussians, and one pass of a counting sort leaves each Gaussian among a handful, where
// it finds its rank by looking at them all. Depths that crowd into one bucket go to the radix sort.
#include "chapters/04_tiles/census.cuh"
#include "chapters/04_tiles/pair_sort.cuh"
#include "chapters/04_tiles/steps.cuh"
#include "common/cuda/primitives.hpp"
#include "common/harness/variant.hpp"

namespace kwb::tiles {
namespace {

// Fewer buckets make the ranking slower, and more make the scan slower.
constexpr int kGaussiansPerBucket = 4;

// Ranking is quadratic in a bucket's size. Around this size it loses to the radix sort.
constexpr int kBucketLimit = 256;

// Every field starts at 0.
struct Survey {
  Census census;
  std::uint32_t farthest;
  std::uint32_t inverted_nearest;
  unsigned crowded;  // a bucket is over the limit
};

// The visible Gaussians, in no fixed order.
struct Visible {
  std::uint32_t* depths;
  int* ids;
  Rect* rects;
  std::uint8_t* arrivals;  // how many reached its bucket before it
};

// One store of 16 bytes moves a Gaussian to its bucket.
struct alignas(16) Record {
  std::uint64_t key;  // the depth above the id, so that no two are equal
  Rect rect;
};

struct Buckets {
  int count;
  int* starts;  // their sizes, until the scan
};

// Rounding never reverses an order, so a nearer Gaussian never gets a later bucket.
__device__ int bucket_of(std::uint32_t depth, const Survey* survey, int buckets) {
  const std::uint32_t nearest = ~survey->inverted_nearest;
  const float scale =
      static_cast<float>(buckets) / (static_cast<float>(survey->farthest - nearest) + 1);
  return min(static_cast<int>(static_cast<float>(depth - nearest) * scale), buckets - 1);
}

// Ties are settled by id later on, so the packing need not keep the order, and one pass does it.
__global__ void collect_visible(Gaussians gaussians, Grid grid, Visible visible, Buckets buckets,
                                Survey* survey) {
  __shared__ std::uint32_t warp_farthest[kWarps];
  __shared__ std::uint32_t warp_nearest[kWarps];

  Gaussian batch[kBatch];
  for (int item = 0; item < kBatch; ++item) batch[item] = load_gaussian(gaussians, batch_id(item));
  for (int bucket = thread_index(); bucket <= buckets.count;
       bucket += static_cast<int>(gridDim.x) * kThreads) {
    buckets.starts[bucket] = 0;
  }

  Census mine{};
  Rect rects[kBatch];
  bool is_visible[kBatch];
  std::uint32_t farthest = 0;
  std::uint32_t nearest = ~0U;
  for (int item = 0; item < kBatch; ++item) {
    rects[item] = footprint(batch[item], batch_id(item), gaussians, grid);
    is_visible[item] = count_in(mine, grid, rects[item]);
    if (is_visible[item]) {
      farthest = max(farthest, depth_key(batch[item].depth));
      nearest = min(nearest, depth_key(batch[item].depth));
    }
  }
  farthest = warp_max(farthest);
  nearest = warp_min(nearest);
  if (lane_index() == 0) {
    warp_farthest[warp_index()] = farthest;
    warp_nearest[warp_index()] = nearest;
  }
  int next = add_block_census(mine, &survey->census).first;  // its barriers cover those stores

  for (int item = 0; item < kBatch; ++item) {
    const unsigned voters = __ballot_sync(kFullMask, is_visible[item]);
    if (is_visible[item]) {
      const int slot = next + lower_lanes(voters);
      visible.depths[slot] = depth_key(batch[item].depth);
      visible.ids[slot] = batch_id(item);
      visible.rects[slot] = rects[item];
    }
    next += __popc(voters);
  }
  if (threadIdx.x == 0) {
    for (int warp = 1; warp < kWarps; ++warp) {
      farthest = max(farthest, warp_farthest[warp]);
      nearest = min(nearest, warp_nearest[warp]);
    }
    atomicMax(&survey->farthest, farthest);
    atomicMax(&survey->inverted_nearest, ~nearest);
  }
}

__global__ void count_buckets(Visible visible, Buckets buckets, Survey* survey) {
  const int count = static_cast<int>(survey->census.visible);
  if (static_cast<int>(blockIdx.x) * kThreads * kBatch >= count) return;
  // Atomics on one address take turns, so stop feeding a bucket that is known to be crowded.
  if (__syncthreads_or(threadIdx.x == 0 && atomicOr(&survey->crowded, 0U) != 0)) return;

  int bucket[kBatch];
  for (int item = 0; item < kBatch; ++item) {
    const int slot = batch_id(item);
    bucket[item] = slot < count ? bucket_of(visible.depths[slot], survey, buckets.count) : -1;
  }
  int arrival[kBatch];
  for (int item = 0; item < kBatch; ++item) {
    arrival[item] = bucket[item] >= 0 ? atomicAdd(&buckets.starts[bucket[item]], 1) : 0;
  }
  for (int item = 0; item < kBatch; ++item) {
    if (bucket[item] >= 0) visible.arrivals[batch_id(item)] = arrival[item];
    if (arrival[item] == kBucketLimit) atomicOr(&survey->crowded, 1U);
  }
}

__global__ void fill_buckets(Visible visible, int count, Buckets buckets, const Survey* survey,
                             Record* records) {
  const int slot = thread_index();
  if (slot >= count) return;
  const std::uint32_t depth = visible.depths[slot];
  const Record record{std::uint64_t{depth} << 32 | static_cast<unsigned>(visible.ids[slot]),
                      visible.rects[slot]};
  records[buckets.starts[bucket_of(depth, survey, buckets.count)] + visible.arrivals[slot]] =
      record;
}

// Neighbouring threads are mostly in the same bucket, and so read the same keys.
__global__ void rank_in_buckets(const Record* records, int count, Buckets buckets,
                                const Survey* survey, int* ids, Rect* rects) {
  const int slot = thread_index();
  if (slot >= count) return;
  const Record mine = records[slot];
  const int bucket = bucket_of(mine.key >> 32, survey, buckets.count);
  const int begin = buckets.starts[bucket];
  const int end = buckets.starts[bucket + 1];
  int rank = begin;
  for (int other = begin; other < end; ++other) rank += records[other].key < mine.key ? 1 : 0;
  ids[rank] = static_cast<int>(mine.key);
  rects[rank] = mine.rect;
}

Pairs emit(Job& job) { return write_patch_pairs(job, order_by_buckets(job)); }

KWB_VARIANT(
    Operation,
    {.name = "depth_buckets",
     .idea = "Sort by depth in one pass, into buckets small enough to rank by brute force."},
    {emit, split_patches});

}  // namespace

DepthOrder order_by_buckets(Job& job) {
  const std::size_t scratch_mark = job.scratch.mark();
  const int most = job.gaussian_count;
  const Visible visible{job.scratch.take<std::uint32_t>(most), job.scratch.take<int>(most),
                        job.scratch.take<Rect>(most), job.scratch.take<std::uint8_t>(most)};
  const int bucket_count = most / kGaussiansPerBucket + 1;
  const Buckets buckets{bucket_count, job.scratch.take<int>(bucket_count + 1)};
  auto* survey = job.scratch.take<Survey>(1);

  const int batches = most / (kThreads * kBatch) + 1;
  KWB_CHECK(cudaMemsetAsync(survey, 0, sizeof(Survey), job.stream));
  collect_visible<<<batches, kThreads, 0, job.stream>>>(job.gaussians, job.grid, visible, buckets,
                                                        survey);
  KWB_CHECK_LAUNCH();
  count_buckets<<<batches, kThreads, 0, job.stream>>>(visible, buckets, survey);
  KWB_CHECK_LAUNCH();
  exclusive_sum(buckets.starts, buckets.starts, buckets.count + 1, job.scratch, job.stream);

  const Survey found = read_back(survey, job.stream);
  job.set_pairs(static_cast<std::int64_t>(found.census.pairs));
  if (found.crowded != 0) {
    job.scratch.rewind(scratch_mark);
    return order_by_radix_sort(job);
  }

  const int count = static_cast<int>(found.census.visible);
  const int blocks = count / kThreads + 1;
  auto* records = job.scratch.take<Record>(count);
  fill_buckets<<<blocks, kThreads, 0, job.stream>>>(visible, count, buckets, survey, records);
  KWB_CHECK_LAUNCH();
  rank_in_buckets<<<blocks, kThreads, 0, job.stream>>>(records, count, buckets, survey, visible.ids,
                                                       visible.rects);
  KWB_CHECK_LAUNCH();
  return {count, visible.ids, visible.rects, static_cast<std::int64_t>(found.census.patch_pairs)};
}

}  // namespace kwb::tiles
