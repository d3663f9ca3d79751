// A thread loads one point's cell, and a whole warp uses it. Shared memory carries it from the one
// mapping to the other.

constexpr int kWarpSize = 32;
constexpr int kWarps = 4;
constexpr int kBlockSize = kWarps * kWarpSize;

__global__ void pool(const int* cell, const float* features, float* pooled, int n, int channels,
                     int cells) {
  __shared__ int targets[kBlockSize];
  const int first = blockIdx.x * kBlockSize;
  const int mine = first + threadIdx.x;
  targets[threadIdx.x] = mine < n ? cell[mine] : -1;
  __syncthreads();  // other warps read this thread's slot

  for (int slot = threadIdx.x / kWarpSize; slot < kBlockSize; slot += kWarps) {
    const int target = targets[slot];
    if (target < 0 || target >= cells) continue;
    for (int c = threadIdx.x % kWarpSize; c < channels; c += kWarpSize) {
      atomicAdd(&pooled[target * channels + c], features[(first + slot) * channels + c]);
    }
  }
}

void solve(const int* cell, const float* features, float* pooled, int n, int channels, int cells,
           cudaStream_t stream) {
  cudaMemsetAsync(pooled, 0, sizeof(float) * cells * channels, stream);
  if (n == 0) return;
  const int blocks = (n + kBlockSize - 1) / kBlockSize;
  pool<<<blocks, kBlockSize, 0, stream>>>(cell, features, pooled, n, channels, cells);
}
