// A block counts in shared memory, and adds its counters to the result once. That costs 256 global
// atomics, so there are few blocks, and each takes many pixels.

#include <algorithm>

constexpr int kBins = 256;
constexpr int kBlockSize = 512;
constexpr int kMostBlocks = 512;  // about as many as an H100 runs at once

__global__ void count_pixels(const unsigned char* pixels, int* counts, int n) {
  __shared__ int own[kBins];
  for (int bin = threadIdx.x; bin < kBins; bin += kBlockSize) own[bin] = 0;
  __syncthreads();  // the counters are cleared
  for (int i = blockIdx.x * kBlockSize + threadIdx.x; i < n; i += gridDim.x * kBlockSize) {
    atomicAdd(&own[pixels[i]], 1);
  }
  __syncthreads();  // every pixel of the block is counted
  for (int bin = threadIdx.x; bin < kBins; bin += kBlockSize) atomicAdd(&counts[bin], own[bin]);
}

void solve(const unsigned char* pixels, int* counts, int n, cudaStream_t stream) {
  cudaMemsetAsync(counts, 0, kBins * sizeof(int), stream);
  if (n == 0) return;
  const int blocks = std::min((n + kBlockSize - 1) / kBlockSize, kMostBlocks);
  count_pixels<<<blocks, kBlockSize, 0, stream>>>(pixels, counts, n);
}
