#pragma once

#include "../thread/thread_operators.cuh"
#include "../util_device.cuh"

namespace cub {

struct DeviceScan {
  template <class In, class Out, class Operation, class Initial>
  static cudaError_t ExclusiveScan(void* storage, size_t& bytes, In in, Out out,
                                   Operation operation, Initial initial, size_t count,
                                   cudaStream_t stream = nullptr) {
    return scan(storage, bytes, in, out, count, stream, [&] {
      std::decay_t<decltype(operation(initial, in[0]))> sum = initial;
      for (size_t i = 0; i < count; ++i) {
        const auto item = in[i];
        out[i] = sum;
        sum = operation(sum, item);
      }
    });
  }

  template <class In, class Out, class Operation>
  static cudaError_t InclusiveScan(void* storage, size_t& bytes, In in, Out out,
                                   Operation operation, size_t count,
                                   cudaStream_t stream = nullptr) {
    return scan(storage, bytes, in, out, count, stream, [&] {
      std::decay_t<decltype(operation(in[0], in[0]))> sum{};
      for (size_t i = 0; i < count; ++i) out[i] = sum = i == 0 ? in[0] : operation(sum, in[i]);
    });
  }

  template <class In, class Out>
  static cudaError_t ExclusiveSum(void* storage, size_t& bytes, In in, Out out, size_t count,
                                  cudaStream_t stream = nullptr) {
    return ExclusiveScan(storage, bytes, in, out, Sum{}, std::decay_t<decltype(in[0])>{}, count,
                         stream);
  }

  template <class In, class Out>
  static cudaError_t InclusiveSum(void* storage, size_t& bytes, In in, Out out, size_t count,
                                  cudaStream_t stream = nullptr) {
    return InclusiveScan(storage, bytes, in, out, Sum{}, count, stream);
  }

 private:
  template <class In, class Out, class Work>
  static cudaError_t scan(void* storage, size_t& bytes, In in, Out out, size_t count,
                          cudaStream_t stream, Work work) {
    using kwb::cpu::span_of;
    // About what CUB asks for: a word of state for each tile.
    return kwb::cpu::library_call(storage, bytes, 1024 + count / 128, stream,
                                  {span_of(in, count), span_of(out, count)}, work);
  }
};

}  // namespace cub
