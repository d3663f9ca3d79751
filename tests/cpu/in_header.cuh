// CUDA's syntax in a header, which the translator must reach too.
#pragma once

namespace in_header {

template <class T, int kThreads>
__global__ void reverse(T* data) {
  extern __shared__ __align__(16) unsigned char bytes[];
  T* items = reinterpret_cast<T*>(bytes);
  items[threadIdx.x] = static_cast<T>(threadIdx.x);
  __syncthreads();
  data[threadIdx.x] = items[kThreads - 1 - threadIdx.x];
}

template <class T>
void launch_reverse(T* data) {
  // clang-format off
  ::in_header::reverse<T, (128 >> 1)>
      <<<1, 128 >> 1,
         64 * sizeof(T)>>>(data);
  // clang-format on
}

inline const char* file_name() { return __FILE__; }
constexpr int kLine = __LINE__;

}  // namespace in_header
