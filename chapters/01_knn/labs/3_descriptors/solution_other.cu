// A thread keeps 8 x 8 distances in registers, so 16 reads of shared memory feed 64 differences.
// There are few threads, and each has much to do at once.

constexpr int kLength = 32;  // floats in a descriptor
constexpr int kSide = 8;     // a block has kSide x kSide threads
constexpr int kEach = 8;     // each of which makes kEach x kEach distances, kSide apart
constexpr int kTile = kSide * kEach;

using Tile = float[kTile][kLength + 1];

// Past the last descriptor, it repeats that one.
__device__ void stage(Tile& tile, const float* descriptors, int first, int count) {
  for (int slot = threadIdx.y * kSide + threadIdx.x; slot < kTile * kLength;
       slot += kSide * kSide) {
    const int row = slot / kLength;
    tile[row][slot % kLength] = descriptors[min(first + row, count - 1) * kLength + slot % kLength];
  }
}

__global__ void compare(const float* a, const float* b, float* dist2, int m, int n) {
  __shared__ Tile tile_a;
  __shared__ Tile tile_b;
  stage(tile_a, a, blockIdx.y * kTile, m);
  stage(tile_b, b, blockIdx.x * kTile, n);
  __syncthreads();  // both tiles are full

  float sums[kEach][kEach] = {};
  for (int k = 0; k < kLength; ++k) {
    for (int row = 0; row < kEach; ++row) {
      for (int column = 0; column < kEach; ++column) {
        const float difference =
            tile_a[threadIdx.y + row * kSide][k] - tile_b[threadIdx.x + column * kSide][k];
        sums[row][column] += difference * difference;
      }
    }
  }
  for (int row = 0; row < kEach; ++row) {
    for (int column = 0; column < kEach; ++column) {
      const int i = blockIdx.y * kTile + threadIdx.y + row * kSide;
      const int j = blockIdx.x * kTile + threadIdx.x + column * kSide;
      if (i < m && j < n) dist2[i * n + j] = sums[row][column];
    }
  }
}

void solve(const float* a, const float* b, float* dist2, int m, int n, cudaStream_t stream) {
  if (m == 0 || n == 0) return;
  const dim3 blocks((n + kTile - 1) / kTile, (m + kTile - 1) / kTile);
  compare<<<blocks, dim3(kSide, kSide), 0, stream>>>(a, b, dist2, m, n);
}
