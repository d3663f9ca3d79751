// A bitonic sort of the kItems x 32 keys that a warp holds in registers. Place p of the list is
// keys[p / 32] of lane p % 32. All lanes must call.
#pragma once

#include "common/cuda/warp.cuh"

namespace kwb {

// Puts the keys at places p and p ^ flip in ascending order, for all p. `top_bit` is flip's
// highest.
template <class Key, int kItems>
__device__ __forceinline__ void order_places(Key (&keys)[kItems], int flip, int top_bit) {
  Key others[kItems];
#pragma unroll
  for (int item = 0; item < kItems; ++item) {
    others[item] = keys[item ^ flip / kWarpSize];
    if (flip % kWarpSize != 0) {
      others[item] = __shfl_xor_sync(kFullMask, others[item], flip % kWarpSize);
    }
  }
#pragma unroll
  for (int item = 0; item < kItems; ++item) {
    const bool is_later =
        (top_bit < kWarpSize ? lane_index() & top_bit : item & top_bit / kWarpSize) != 0;
    keys[item] = (others[item] < keys[item]) != is_later ? others[item] : keys[item];
  }
}

// Sorts each stretch of kLength places, whose keys must first rise and then fall.
template <int kLength, class Key, int kItems>
__device__ __forceinline__ void sort_bitonic(Key (&keys)[kItems]) {
#pragma unroll
  for (int stride = kLength / 2; stride > 0; stride /= 2) order_places(keys, stride, stride);
}

// Sorts each stretch of kLength places.
template <int kLength, class Key, int kItems>
__device__ __forceinline__ void warp_sort(Key (&keys)[kItems]) {
  if constexpr (kLength > 1) {
    warp_sort<kLength / 2>(keys);
    order_places(keys, kLength - 1, kLength / 2);
    sort_bitonic<kLength / 2>(keys);
  }
}

// The same for a key in each thread of a block. Steps between warps go through `shared`, which has
// room for them all. All threads must call.
template <int kThreads, class Key>
__device__ Key block_sort(Key key, Key* shared) {
  Key mine[1] = {key};
  const auto order_threads = [&](unsigned flip, unsigned top_bit) {
    shared[threadIdx.x] = mine[0];
    __syncthreads();  // every key is there
    const Key other = shared[threadIdx.x ^ flip];
    if ((other < mine[0]) != ((threadIdx.x & top_bit) != 0)) mine[0] = other;
    __syncthreads();  // and has been read
  };
  warp_sort<kWarpSize>(mine);
#pragma unroll
  for (int length = 2 * kWarpSize; length <= kThreads; length *= 2) {
    order_threads(length - 1, length / 2);
    for (int stride = length / 4; stride >= kWarpSize; stride /= 2) order_threads(stride, stride);
    sort_bitonic<kWarpSize>(mine);
  }
  return mine[0];
}

}  // namespace kwb
