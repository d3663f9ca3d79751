// Blocks, tiles of up to a warp, and the lanes that are together. A grid cannot synchronise.
#pragma once

#include "cuda_runtime.h"

namespace cooperative_groups {

class thread_group {
 public:
  void sync() const { mask_ == 0 ? __syncthreads() : __syncwarp(mask_); }
  unsigned thread_rank() const {
    return mask_ == 0 ? rank_in_block() : __popc(mask_ & ~(~0U << lane()));
  }
  unsigned num_threads() const {
    return mask_ == 0 ? blockDim.x * blockDim.y * blockDim.z : __popc(mask_);
  }
  unsigned size() const { return num_threads(); }

 protected:
  explicit thread_group(unsigned mask) : mask_(mask) {}

  static unsigned rank_in_block() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  }
  static unsigned lane() { return rank_in_block() % 32; }
  static unsigned tile_mask(unsigned size) { return ~0U >> (32 - size) << lane() / size * size; }

  friend thread_group tiled_partition(const thread_group& parent, unsigned size);

  unsigned mask_;  // the group's lanes; 0 for the whole block
};

class thread_block : public thread_group {
 public:
  thread_block() : thread_group(0) {}
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 group_dim() { return blockDim; }
  static dim3 dim_threads() { return blockDim; }
};

class coalesced_group : public thread_group {
 public:
  explicit coalesced_group(unsigned mask) : thread_group(mask) {}

  template <class T>
  T shfl(T value, unsigned rank) const {
    return __shfl_sync(mask_, value, __fns(mask_, 0, rank % size() + 1));
  }
  template <class T>
  T shfl_down(T value, unsigned delta) const {
    return shfl(value, thread_rank() + (thread_rank() + delta < size() ? delta : 0));
  }
  template <class T>
  T shfl_up(T value, unsigned delta) const {
    return shfl(value, thread_rank() - (thread_rank() >= delta ? delta : 0));
  }
  int any(int vote) const { return __any_sync(mask_, vote); }
  int all(int vote) const { return __all_sync(mask_, vote); }
  unsigned ballot(int vote) const { return by_rank(__ballot_sync(mask_, vote)); }
  template <class T>
  unsigned match_any(T value) const {
    return by_rank(__match_any_sync(mask_, value));
  }

 private:
  unsigned by_rank(unsigned lanes) const {
    unsigned ranks = 0;
    for (unsigned left = mask_, bit = 1; left != 0; left &= left - 1, bit <<= 1) {
      if ((lanes & left & -left) != 0) ranks |= bit;
    }
    return ranks;
  }
};

template <unsigned kSize, class Parent = void>
class thread_block_tile : public coalesced_group {
  static_assert(kSize <= 32 && (kSize & (kSize - 1)) == 0,
                "the CPU backend does not support a tile larger than a warp");

 public:
  explicit thread_block_tile(const thread_group& parent)
      : coalesced_group(tile_mask(kSize)),
        rank_(parent.thread_rank() / kSize),
        count_((parent.size() + kSize - 1) / kSize) {}

  static constexpr unsigned size() { return kSize; }
  static constexpr unsigned num_threads() { return kSize; }
  unsigned meta_group_rank() const { return rank_; }
  unsigned meta_group_size() const { return count_; }
  template <class T>
  T shfl_xor(T value, unsigned bits) const {
    return __shfl_xor_sync(mask_, value, bits, kSize);
  }

 private:
  unsigned rank_;
  unsigned count_;
};

struct grid_group {
  static unsigned long long block_rank() {
    return (1ULL * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  static unsigned long long num_blocks() { return 1ULL * gridDim.x * gridDim.y * gridDim.z; }
  static unsigned long long thread_rank() {
    return block_rank() * thread_block().size() + thread_block().thread_rank();
  }
  static unsigned long long num_threads() { return num_blocks() * thread_block().size(); }
  static unsigned long long size() { return num_threads(); }

  template <bool kSupported = false>
  static void sync() {
    static_assert(kSupported, "the CPU backend does not support grid.sync()");
  }
};

inline thread_block this_thread_block() { return {}; }
inline grid_group this_grid() { return {}; }
inline coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

template <unsigned kSize, class Parent>
thread_block_tile<kSize> tiled_partition(const Parent& parent) {
  return thread_block_tile<kSize>(parent);
}
inline thread_group tiled_partition(const thread_group& parent, unsigned size) {
  if (size == 0 || size > 32 || (size & (size - 1)) != 0) __trap();
  if (parent.mask_ == 0) return thread_group(thread_group::tile_mask(size));
  unsigned lanes = 0;
  const unsigned first = parent.thread_rank() / size * size;
  for (unsigned rank = first; rank < min(first + size, parent.size()); ++rank) {
    lanes |= 1U << __fns(parent.mask_, 0, rank + 1);
  }
  return thread_group(lanes);
}

template <class Group>
void sync(const Group& group) {
  group.sync();
}

}  // namespace cooperative_groups
