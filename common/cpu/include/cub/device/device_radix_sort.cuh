#pragma once

#include "../util_device.cuh"
#include "../util_type.cuh"

namespace cub {

struct DeviceRadixSort {
  template <class Key, class Value>
  static cudaError_t SortPairs(void* storage, size_t& bytes, DoubleBuffer<Key>& keys,
                               DoubleBuffer<Value>& values, size_t count, int begin_bit = 0,
                               int end_bit = 8 * sizeof(Key), cudaStream_t stream = nullptr) {
    using kwb::cpu::span_of;
    return kwb::cpu::library_call(
        storage, bytes, state_bytes(count), stream,
        {span_of(keys.Current(), count), span_of(keys.Alternate(), count),
         span_of(values.Current(), count), span_of(values.Alternate(), count)},
        [&] { sort(keys, values, count, begin_bit, end_bit); });
  }

  template <class Key, class Value>
  static cudaError_t SortPairs(void* storage, size_t& bytes, const Key* keys_in, Key* keys_out,
                               const Value* values_in, Value* values_out, size_t count,
                               int begin_bit = 0, int end_bit = 8 * sizeof(Key),
                               cudaStream_t stream = nullptr) {
    using kwb::cpu::span_of;
    const size_t key_bytes = (count * sizeof(Key) + 255) / 256 * 256;
    return kwb::cpu::library_call(
        storage, bytes, key_bytes + count * sizeof(Value) + state_bytes(count), stream,
        {span_of(keys_in, count), span_of(keys_out, count), span_of(values_in, count),
         span_of(values_out, count)},
        [&] {
          DoubleBuffer<Key> keys(keys_out, static_cast<Key*>(storage));
          DoubleBuffer<Value> values(
              values_out, reinterpret_cast<Value*>(static_cast<char*>(storage) + key_bytes));
          copy(keys_out, keys_in, count);
          copy(values_out, values_in, count);
          sort(keys, values, count, begin_bit, end_bit);
          copy(keys_out, keys.Current(), count);
          copy(values_out, values.Current(), count);
        });
  }

 private:
  static constexpr int kDigitBits = 8;

  // About what CUB asks for: a histogram for each pass and for each tile.
  static size_t state_bytes(size_t count) { return 8192 + count / 4; }

  template <class T>
  static void copy(T* to, const T* from, size_t count) {
    if (count != 0) memmove(to, from, count * sizeof(T));
  }

  template <class Key, class Value>
  static void sort(DoubleBuffer<Key>& keys, DoubleBuffer<Value>& values, size_t count,
                   int begin_bit, int end_bit) {
    for (int bit = begin_bit; bit < end_bit; bit += kDigitBits) {
      const int end = min(bit + kDigitBits, end_bit);
      const Key* const keys_in = keys.Current();
      const Value* const values_in = values.Current();
      Key* const keys_out = keys.Alternate();
      Value* const values_out = values.Alternate();
      size_t starts[(1 << kDigitBits) + 1] = {};
      for (size_t i = 0; i < count; ++i) ++starts[kwb::cpu::radix_bits(keys_in[i], bit, end) + 1];
      for (int digit = 0; digit < 1 << kDigitBits; ++digit) starts[digit + 1] += starts[digit];
      for (size_t i = 0; i < count; ++i) {
        const size_t place = starts[kwb::cpu::radix_bits(keys_in[i], bit, end)]++;
        keys_out[place] = keys_in[i];
        values_out[place] = values_in[i];
      }
      keys.selector ^= 1;
      values.selector ^= 1;
    }
  }
};

}  // namespace cub
