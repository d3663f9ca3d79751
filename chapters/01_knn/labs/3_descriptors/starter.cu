// dist2[i * n + j] is the squared distance between descriptor i of `a` and descriptor j of `b`.

constexpr int kLength = 32;  // floats in a descriptor
constexpr int kTile = 32;    // a block computes kTile x kTile distances
constexpr int kBlockRows = 8;

__global__ void compare(const float* a, const float* b, float* dist2, int m, int n) {
  const int first_i = blockIdx.y * kTile;
  const int first_j = blockIdx.x * kTile;
  // TODO: bring the descriptors that this block needs into shared memory.
  const int j = first_j + threadIdx.x;
  for (int row = threadIdx.y; row < kTile; row += kBlockRows) {
    const int i = first_i + row;
    if (i >= m || j >= n) continue;
    float sum = 0;
    for (int k = 0; k < kLength; ++k) {
      const float difference = a[i * kLength + k] - b[j * kLength + k];
      sum += difference * difference;
    }
    dist2[i * n + j] = sum;
  }
}

void solve(const float* a, const float* b, float* dist2, int m, int n, cudaStream_t stream) {
  if (m == 0 || n == 0) return;
  const dim3 blocks((n + kTile - 1) / kTile, (m + kTile - 1) / kTile);
  compare<<<blocks, dim3(kTile, kBlockRows), 0, stream>>>(a, b, dist2, m, n);
}
