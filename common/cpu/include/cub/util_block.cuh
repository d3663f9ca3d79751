// Block-wide algorithms really exchange through their storage, and end without a barrier as CUB's
// do. So a missing __syncthreads() before the storage is used again shows as a race.
#pragma once

#include <cuda_runtime.h>

#include "thread/thread_operators.cuh"
#include "util_type.cuh"

namespace kwb::cpu {

KWB_CPU_INLINE int thread_rank() {
  return static_cast<int>((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
}

// Shuffles a value of any type from a lane of a warp with `lanes` lanes.
template <class T>
T shuffle_any(T value, int source, int lanes) {
  const unsigned mask = ~0U >> (32 - lanes);
  unsigned words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof(T));
  for (unsigned& word : words) word = __shfl_sync(mask, word, source);
  memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

template <class T, int kThreads>
struct BlockPrefix {
  static constexpr int kWarps = (kThreads + 31) / 32;
  struct Storage {
    T warp_totals[kWarps];
  };

  T before;  // of the threads before this one; undefined in thread 0
  T total;

  // Only the first `valid` threads count.
  template <class Operation>
  BlockPrefix(Storage& storage, T value, Operation operation, int valid = kThreads) {
    const int warp = thread_rank() / 32;
    const int lane = thread_rank() % 32;
    const int lanes = min(32, kThreads - 32 * warp);
    for (int stride = 1; stride < lanes; stride *= 2) {
      const T below = shuffle_any(value, max(lane - stride, 0), lanes);
      if (lane >= stride) value = operation(below, value);
    }
    before = shuffle_any(value, max(lane - 1, 0), lanes);
    if (lane == min(lanes, valid - 32 * warp) - 1) storage.warp_totals[warp] = value;
    __syncthreads();
    total = storage.warp_totals[0];
    for (int other = 1; other < kWarps && 32 * other < valid; ++other) {
      if (other == warp) before = lane == 0 ? total : operation(total, before);
      total = operation(total, T(storage.warp_totals[other]));
    }
  }
};

}  // namespace kwb::cpu
