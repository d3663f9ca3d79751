// depth_first sorts every Gaussian, though a camera sees about half of them, and fetches each
// footprint at random twice. Here the visible ones are packed together before the sort, by the same
// count, scan and write that places the pairs, and their footprints are put in depth order once.
#include "chapters/04_tiles/census.cuh"
#include "chapters/04_tiles/pair_sort.cuh"
#include "chapters/04_tiles/steps.cuh"
#include "common/cuda/primitives.hpp"
#include "common/harness/variant.hpp"

namespace kwb::tiles {
namespace {

// A Gaussian that makes no pair gets an empty footprint.
__global__ void cull(Gaussians gaussians, Grid grid, Rect* footprints, int* counts,
                     Census* census) {
  Gaussian batch[kBatch];
  for (int item = 0; item < kBatch; ++item) batch[item] = load_gaussian(gaussians, batch_id(item));

  Census mine{};
  for (int item = 0; item < kBatch; ++item) {
    const Rect rect = footprint(batch[item], batch_id(item), gaussians, grid);
    footprints[batch_id(item)] = count_in(mine, grid, rect) ? rect : Rect{};
  }
  const WarpSlots slots = add_block_census(mine, census);
  if (lane_index() == 0) counts[thread_index() / kWarpSize] = slots.count;
}

// The order of ids is kept, because the stable sort then settles equal depths.
__global__ void list_visible(const Rect* footprints, const float* depths, const int* starts,
                             KeyValues<std::uint32_t> by_depth) {
  int next = starts[thread_index() / kWarpSize];
  for (int item = 0; item < kBatch; ++item) {
    const int id = batch_id(item);
    const bool visible = area(footprints[id]) > 0;
    const unsigned voters = __ballot_sync(kFullMask, visible);
    if (visible) {
      const int slot = next + lower_lanes(voters);
      by_depth.keys[slot] = depth_key(depths[id]);
      by_depth.values[slot] = id;
    }
    next += __popc(voters);
  }
}

__global__ void gather_footprints(const int* order, int count, const Rect* footprints,
                                  Rect* rects) {
  const int rank = thread_index();
  if (rank < count) rects[rank] = footprints[order[rank]];
}

__global__ void count_tiles(DepthOrder order, Grid grid, std::int64_t* counts) {
  const int rank = thread_index();
  const Rect rect = rank < order.count ? order.rects[rank] : Rect{};
  const auto sum = block_scan<std::int64_t>(count_pairs(grid, rect));
  if (threadIdx.x == 0) counts[blockIdx.x] = sum.total;
}

__global__ void write_pairs(DepthOrder order, Grid grid, const std::int64_t* starts,
                            std::uint32_t* keys, int* ids) {
  __shared__ std::int64_t first_pairs[kThreads];
  __shared__ Rect rects[kThreads];
  __shared__ int owner_ids[kThreads];

  const int rank = thread_index();
  const Rect rect = rank < order.count ? order.rects[rank] : Rect{};
  const auto sum = block_scan<std::int64_t>(count_pairs(grid, rect));
  first_pairs[threadIdx.x] = sum.before;
  rects[threadIdx.x] = rect;
  owner_ids[threadIdx.x] = rank < order.count ? order.ids[rank] : 0;
  __syncthreads();  // any thread may need any Gaussian

  const std::int64_t start = starts[blockIdx.x];
  for (std::int64_t pair = threadIdx.x; pair < sum.total; pair += kThreads) {
    const int owner = owner_of(pair, first_pairs);
    keys[start + pair] = nth_tile(grid, rects[owner], static_cast<int>(pair - first_pairs[owner]));
    ids[start + pair] = owner_ids[owner];
  }
}

Pairs emit(Job& job) {
  const DepthOrder order = order_by_radix_sort(job);
  const Pairs pairs = take_tile_pairs(job);

  const int blocks = order.count / kThreads + 1;
  auto* starts = job.scratch.take<std::int64_t>(blocks);
  count_tiles<<<blocks, kThreads, 0, job.stream>>>(order, job.grid, starts);
  KWB_CHECK_LAUNCH();
  exclusive_sum(starts, starts, blocks, job.scratch, job.stream);
  write_pairs<<<blocks, kThreads, 0, job.stream>>>(
      order, job.grid, starts, static_cast<std::uint32_t*>(pairs.keys), pairs.ids);
  KWB_CHECK_LAUNCH();
  return pairs;
}

KWB_VARIANT(Operation,
            {.name = "cull_early", .idea = "Drop the Gaussians that make no pair before sorting."},
            {emit, sort_by_tile});

}  // namespace

DepthOrder order_by_radix_sort(Job& job) {
  const int blocks = job.gaussian_count / (kThreads * kBatch) + 1;
  const int warps = blocks * kWarps;
  const int padded = blocks * kThreads * kBatch;
  auto* footprints = job.scratch.take<Rect>(padded);
  auto* starts = job.scratch.take<int>(warps);
  auto* totals = job.scratch.take<Census>(1);
  KWB_CHECK(cudaMemsetAsync(totals, 0, sizeof(Census), job.stream));
  cull<<<blocks, kThreads, 0, job.stream>>>(job.gaussians, job.grid, footprints, starts, totals);
  KWB_CHECK_LAUNCH();
  exclusive_sum(starts, starts, warps, job.scratch, job.stream);
  const Census census = read_back(totals, job.stream);
  job.set_pairs(static_cast<std::int64_t>(census.pairs));

  const int count = static_cast<int>(census.visible);
  const KeyValues<std::uint32_t> by_depth{job.scratch.take<std::uint32_t>(count),
                                          job.scratch.take<int>(count)};
  const KeyValues<std::uint32_t> spare{job.scratch.take<std::uint32_t>(count),
                                       job.scratch.take<int>(count)};
  list_visible<<<blocks, kThreads, 0, job.stream>>>(footprints, job.gaussians.depths, starts,
                                                    by_depth);
  KWB_CHECK_LAUNCH();
  const int* ids =
      sort_pairs(by_depth, spare, count, 0, kDepthBits, job.scratch, job.stream).values;

  auto* rects = job.scratch.take<Rect>(count);
  gather_footprints<<<count / kThreads + 1, kThreads, 0, job.stream>>>(ids, count, footprints,
                                                                       rects);
  KWB_CHECK_LAUNCH();
  return {count, ids, rects, static_cast<std::int64_t>(census.patch_pairs)};
}

}  // namespace kwb::tiles
