#pragma once

#include "../util_block.cuh"

namespace cub {

enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };

// `In` and `Out` are T, or arrays of T with each thread's consecutive items.
template <class T, int kX, BlockScanAlgorithm = BLOCK_SCAN_RAKING, int kY = 1, int kZ = 1>
class BlockScan {
  using Prefix = kwb::cpu::BlockPrefix<T, kX * kY * kZ>;

 public:
  using TempStorage = typename Prefix::Storage;

  explicit BlockScan(TempStorage& storage) : storage_(storage) {}

  template <class In, class Out, class Operation>
  void ExclusiveScan(const In& in, Out& out, T initial, Operation operation, T& total) {
    const Prefix prefix(storage_, reduce(in, operation), operation);
    T sum = kwb::cpu::thread_rank() == 0 ? initial : operation(initial, prefix.before);
    for (int i = 0; i < kCount<In>; ++i) {
      const T value = item(in, i);
      item(out, i) = sum;
      sum = operation(sum, value);
    }
    total = prefix.total;
  }

  template <class In, class Out, class Operation>
  void InclusiveScan(const In& in, Out& out, Operation operation, T& total) {
    const Prefix prefix(storage_, reduce(in, operation), operation);
    T sum = prefix.before;
    for (int i = 0; i < kCount<In>; ++i) {
      const T value = item(in, i);
      sum = i == 0 && kwb::cpu::thread_rank() == 0 ? value : operation(sum, value);
      item(out, i) = sum;
    }
    total = prefix.total;
  }

  template <class In, class Out, class Operation>
  void ExclusiveScan(const In& in, Out& out, T initial, Operation operation) {
    T total;
    ExclusiveScan(in, out, initial, operation, total);
  }

  template <class In, class Out, class Operation>
  void InclusiveScan(const In& in, Out& out, Operation operation) {
    T total;
    InclusiveScan(in, out, operation, total);
  }

  template <class In, class Out, class... Total>
  void ExclusiveSum(const In& in, Out& out, Total&... total) {
    ExclusiveScan(in, out, T{}, Sum{}, total...);
  }

  template <class In, class Out, class... Total>
  void InclusiveSum(const In& in, Out& out, Total&... total) {
    InclusiveScan(in, out, Sum{}, total...);
  }

 private:
  template <class Items>
  static constexpr int kCount = std::is_array_v<Items> ? std::extent_v<Items> : 1;

  template <class Items>
  static auto& item(Items& items, int i) {
    if constexpr (std::is_array_v<Items>) {
      return items[i];
    } else {
      return items;
    }
  }

  template <class In, class Operation>
  static T reduce(const In& in, Operation operation) {
    T sum = item(in, 0);
    for (int i = 1; i < kCount<In>; ++i) sum = operation(sum, T(item(in, i)));
    return sum;
  }

  TempStorage& storage_;
};

}  // namespace cub
