#pragma once

#include "../util_block.cuh"

namespace cub {

enum BlockReduceAlgorithm {
  BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY,
  BLOCK_REDUCE_RAKING,
  BLOCK_REDUCE_WARP_REDUCTIONS,
};

template <class T, int kX, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int kY = 1,
          int kZ = 1>
class BlockReduce {
  static constexpr int kThreads = kX * kY * kZ;
  using Prefix = kwb::cpu::BlockPrefix<T, kThreads>;

 public:
  using TempStorage = typename Prefix::Storage;

  explicit BlockReduce(TempStorage& storage) : storage_(storage) {}

  // As in CUB, only thread 0 gets the result.
  template <class Operation>
  T Reduce(T value, Operation operation, int valid = kThreads) {
    const T total = Prefix(storage_, value, operation, valid).total;
    return kwb::cpu::thread_rank() == 0 ? total : value;
  }

  template <int kItems, class Operation>
  T Reduce(T (&items)[kItems], Operation operation) {
    T value = items[0];
    for (int i = 1; i < kItems; ++i) value = operation(value, items[i]);
    return Reduce(value, operation);
  }

  T Sum(T value, int valid = kThreads) { return Reduce(value, cub::Sum{}, valid); }

  template <int kItems>
  T Sum(T (&items)[kItems]) {
    return Reduce(items, cub::Sum{});
  }

 private:
  TempStorage& storage_;
};

}  // namespace cub
