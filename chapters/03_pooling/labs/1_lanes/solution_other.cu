// A thread for each feature needs no exchange. It pays with a division, and a load of the cell.

constexpr int kBlockSize = 128;

__global__ void pool(const int* cell, const float* features, float* pooled, int n, int channels,
                     int cells) {
  const int i = blockIdx.x * kBlockSize + threadIdx.x;
  if (i >= n * channels) return;
  const int target = cell[i / channels];
  if (target >= 0 && target < cells)
    atomicAdd(&pooled[target * channels + i % channels], features[i]);
}

void solve(const int* cell, const float* features, float* pooled, int n, int channels, int cells,
           cudaStream_t stream) {
  cudaMemsetAsync(pooled, 0, sizeof(float) * cells * channels, stream);
  if (n == 0) return;
  const int blocks = (n * channels + kBlockSize - 1) / kBlockSize;
  pool<<<blocks, kBlockSize, 0, stream>>>(cell, features, pooled, n, channels, cells);
}
