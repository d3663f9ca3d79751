// pooled[k][c] is the sum of features[p][c] over the points p with cell[p] == k.
// `features` is [n][channels] and `pooled` is [cells][channels].

constexpr int kBlockSize = 128;

// TODO: let the lanes of a warp take neighbouring channels of one point.
__global__ void pool(const int* cell, const float* features, float* pooled, int n, int channels,
                     int cells) {
  const int point = blockIdx.x * kBlockSize + threadIdx.x;
  if (point >= n) return;
  const int target = cell[point];
  if (target < 0 || target >= cells) return;
  for (int c = 0; c < channels; ++c) {
    atomicAdd(&pooled[target * channels + c], features[point * channels + c]);
  }
}

void solve(const int* cell, const float* features, float* pooled, int n, int channels, int cells,
           cudaStream_t stream) {
  cudaMemsetAsync(pooled, 0, sizeof(float) * cells * channels, stream);
  if (n == 0) return;
  const int blocks = (n + kBlockSize - 1) / kBlockSize;
  pool<<<blocks, kBlockSize, 0, stream>>>(cell, features, pooled, n, channels, cells);
}
