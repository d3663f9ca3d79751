// A block stages 32 descriptors of each side. Lanes run along a descriptor to load it, and across
// descriptors to compare, where one float of padding puts each lane in a bank of its own.

constexpr int kLength = 32;  // floats in a descriptor
constexpr int kTile = 32;    // a block computes kTile x kTile distances
constexpr int kBlockRows = 8;

__global__ void compare(const float* a, const float* b, float* dist2, int m, int n) {
  const int first_i = blockIdx.y * kTile;
  const int first_j = blockIdx.x * kTile;
  __shared__ float tile_a[kTile][kLength];
  __shared__ float tile_b[kTile][kLength + 1];
  static_assert(kTile == kLength, "a row of threads loads one descriptor");
  for (int row = threadIdx.y; row < kTile; row += kBlockRows) {
    const int k = threadIdx.x;
    if (first_i + row < m) tile_a[row][k] = a[(first_i + row) * kLength + k];
    if (first_j + row < n) tile_b[row][k] = b[(first_j + row) * kLength + k];
  }
  __syncthreads();  // both tiles are full

  const int j = first_j + threadIdx.x;
  for (int row = threadIdx.y; row < kTile; row += kBlockRows) {
    const int i = first_i + row;
    if (i >= m || j >= n) continue;
    float sum = 0;
    for (int k = 0; k < kLength; ++k) {
      const float difference = tile_a[row][k] - tile_b[threadIdx.x][k];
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
