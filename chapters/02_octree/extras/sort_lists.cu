#include "chapters/02_octree/extras/sort_lists.hpp"

#include <algorithm>
#include <climits>

#include "common/cuda/check.cuh"
#include "common/cuda/warp_sort.cuh"

namespace kwb::octree {
namespace {

constexpr int kSortBlockSize = 256;
constexpr int kSortsPerMultiprocessor = 8;
constexpr int kLongestShortList = 16 * kWarpSize;
// Several, so that their offsets are one load and the empty ones cost little.
constexpr int kListsPerWarp = 8;

// In registers, and in the fewest of them that hold the list.
template <int kItems = 1>
__device__ void sort_short_list(int* item, int length) {
  if constexpr (kItems * kWarpSize < kLongestShortList) {
    if (length > kItems * kWarpSize) return sort_short_list<2 * kItems>(item, length);
  }
  int keys[kItems];
  for (int nth = 0; nth < kItems; ++nth) {
    const int place = nth * kWarpSize + lane_index();
    keys[nth] = place < length ? item[place] : INT_MAX;
  }
  warp_sort<kItems * kWarpSize>(keys);
  for (int nth = 0; nth < kItems; ++nth) {
    const int place = nth * kWarpSize + lane_index();
    if (place < length) item[place] = keys[nth];
  }
}

__global__ void sort_short_lists(int* items, const std::int64_t* offsets, int lists) {
  const int warp = static_cast<int>(blockIdx.x) * (kSortBlockSize / kWarpSize) + warp_index();
  const int list = warp * kListsPerWarp + lane_index();
  const bool has_list = lane_index() < kListsPerWarp && list < lists;
  const std::int64_t begin = has_list ? offsets[list] : 0;
  const int length = has_list ? static_cast<int>(offsets[list + 1] - begin) : 0;
  unsigned unsorted = __ballot_sync(kFullMask, length > 1 && length <= kLongestShortList);
  while (unsorted != 0) {
    const int owner = pop_lane(unsorted);
    sort_short_list(items + __shfl_sync(kFullMask, begin, owner),
                    __shfl_sync(kFullMask, length, owner));
  }
}

// Puts item[i] and item[i ^ flip] in order, for all i. The whole block must call.
__device__ void order_pairs(int* item, int length, int flip) {
  for (int low = static_cast<int>(threadIdx.x); low < length; low += kSortBlockSize) {
    const int high = low ^ flip;
    if (high <= low || high >= length) continue;
    const int first = item[low];
    const int second = item[high];
    if (second < first) {
      item[low] = second;
      item[high] = first;
    }
  }
  __syncthreads();  // the next step pairs the items differently
}

// The same network as warp_sort(), in global memory and with a block for each list. Every pair is
// put in ascending order, so a list of any length behaves as if it were padded with infinities.
__global__ void sort_long_lists(int* items, const std::int64_t* offsets, int lists) {
  const auto length_of = [&](int list) {
    return static_cast<int>(offsets[list + 1] - offsets[list]);
  };
  const auto blocks = static_cast<int>(gridDim.x);
  // Usually no list is long, so the threads first look at one each.
  bool has_work = false;
  for (int list = static_cast<int>(threadIdx.x * gridDim.x + blockIdx.x); list < lists;
       list += blocks * kSortBlockSize) {
    has_work |= length_of(list) > kLongestShortList;
  }
  if (__syncthreads_or(has_work) == 0) return;

  for (int list = static_cast<int>(blockIdx.x); list < lists; list += blocks) {
    int* const item = items + offsets[list];
    const int length = length_of(list);
    if (length <= kLongestShortList) continue;
    for (int sorted_run = 1; sorted_run < length; sorted_run *= 2) {
      order_pairs(item, length, 2 * sorted_run - 1);
      for (int stride = sorted_run / 2; stride > 0; stride /= 2) order_pairs(item, length, stride);
    }
  }
}

}  // namespace

void sort_lists(int* items, const std::int64_t* offsets, int lists, Stream stream) {
  if (lists == 0) return;
  constexpr int kBlockLists = kSortBlockSize / kWarpSize * kListsPerWarp;
  sort_short_lists<<<ceil_div(lists, kBlockLists), kSortBlockSize, 0, stream>>>(items, offsets,
                                                                                lists);
  KWB_CHECK_LAUNCH();
  const int blocks = std::min(lists, kSortsPerMultiprocessor * multiprocessor_count());
  sort_long_lists<<<blocks, kSortBlockSize, 0, stream>>>(items, offsets, lists);
  KWB_CHECK_LAUNCH();
}

}  // namespace kwb::octree
