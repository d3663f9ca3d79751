#include "common/cuda/primitives.hpp"

#include <algorithm>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <limits>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/cuda/check.cuh"

namespace kwb {
namespace {

// CUB is faster with 32-bit offsets, and a second set of kernels would double the build time.
std::uint32_t checked_count(std::size_t count) {
  constexpr std::uint32_t kMost = std::numeric_limits<std::int32_t>::max();
  if (count > kMost) {
    throw OutOfMemory("Cannot sort or scan " + with_commas(count) + " items: the limit is " +
                      with_commas(kMost) + ".");
  }
  return static_cast<std::uint32_t>(count);
}

// CUB's functions are called twice: to ask how much memory they need, and then with it.
template <class Algorithm>
void run_with_scratch(Scratch& scratch, Algorithm algorithm) {
  std::size_t bytes = 0;
  KWB_CHECK(algorithm(nullptr, bytes));
  KWB_CHECK(algorithm(scratch.take<std::byte>(std::max<std::size_t>(bytes, 1)), bytes));
}

template <class Key>
KeyValues<Key> radix_sort(KeyValues<Key> pairs, KeyValues<Key> spare, std::size_t count,
                          int begin_bit, int end_bit, Scratch& scratch, Stream stream) {
  if (count == 0 || begin_bit == end_bit) return pairs;
  cub::DoubleBuffer<Key> keys(pairs.keys, spare.keys);
  cub::DoubleBuffer<int> values(pairs.values, spare.values);
  run_with_scratch(scratch, [&](void* memory, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(memory, bytes, keys, values, checked_count(count),
                                           begin_bit, end_bit, stream);
  });
  return {keys.Current(), values.Current()};
}

template <class Sum>
struct Plus {
  __host__ __device__ Sum operator()(Sum a, Sum b) const { return a + b; }
};

template <class Count, class Sum>
void scan(const Count* counts, Sum* sums, std::size_t count, Scratch& scratch, Stream stream) {
  if (count == 0) return;
  run_with_scratch(scratch, [&](void* memory, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveScan(memory, bytes, counts, sums, Plus<Sum>{}, Sum{0},
                                          checked_count(count), stream);
  });
}

}  // namespace

KeyValues<std::uint32_t> sort_pairs(KeyValues<std::uint32_t> pairs, KeyValues<std::uint32_t> spare,
                                    std::size_t count, int begin_bit, int end_bit, Scratch& scratch,
                                    Stream stream) {
  return radix_sort(pairs, spare, count, begin_bit, end_bit, scratch, stream);
}

KeyValues<std::uint64_t> sort_pairs(KeyValues<std::uint64_t> pairs, KeyValues<std::uint64_t> spare,
                                    std::size_t count, int begin_bit, int end_bit, Scratch& scratch,
                                    Stream stream) {
  return radix_sort(pairs, spare, count, begin_bit, end_bit, scratch, stream);
}

void exclusive_sum(const int* counts, int* sums, std::size_t count, Scratch& scratch,
                   Stream stream) {
  scan(counts, sums, count, scratch, stream);
}

void exclusive_sum(const int* counts, std::int64_t* sums, std::size_t count, Scratch& scratch,
                   Stream stream) {
  scan(counts, sums, count, scratch, stream);
}

void exclusive_sum(const std::int64_t* counts, std::int64_t* sums, std::size_t count,
                   Scratch& scratch, Stream stream) {
  scan(counts, sums, count, scratch, stream);
}

}  // namespace kwb
