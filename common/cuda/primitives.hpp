// CUB's device-wide sort and scan behind plain functions, so that CUB is compiled once.
// Each takes its temporary memory from `scratch`, and accepts a count of 0.
#pragma once

#include <cstddef>
#include <cstdint>

#include "common/cuda/scratch.hpp"

namespace kwb {

template <class Key>
struct KeyValues {
  Key* keys;
  int* values;
};

template <class Key>
KeyValues<Key> take_pairs(std::size_t count, Scratch& scratch) {
  return {scratch.take<Key>(count), scratch.take<int>(count)};
}

// A stable radix sort on bits [begin_bit, end_bit) of the keys. The passes alternate between
// `pairs` and `spare`, and overwrite both; the result is whichever holds the sorted pairs.
KeyValues<std::uint32_t> sort_pairs(KeyValues<std::uint32_t> pairs, KeyValues<std::uint32_t> spare,
                                    std::size_t count, int begin_bit, int end_bit, Scratch& scratch,
                                    Stream stream);
KeyValues<std::uint64_t> sort_pairs(KeyValues<std::uint64_t> pairs, KeyValues<std::uint64_t> spare,
                                    std::size_t count, int begin_bit, int end_bit, Scratch& scratch,
                                    Stream stream);

// sums[i] = counts[0] + ... + counts[i - 1], added in the type of `sums`. Where the types are the
// same, the arrays may be too.
void exclusive_sum(const int* counts, int* sums, std::size_t count, Scratch& scratch,
                   Stream stream);
void exclusive_sum(const int* counts, std::int64_t* sums, std::size_t count, Scratch& scratch,
                   Stream stream);
void exclusive_sum(const std::int64_t* counts, std::int64_t* sums, std::size_t count,
                   Scratch& scratch, Stream stream);

}  // namespace kwb
