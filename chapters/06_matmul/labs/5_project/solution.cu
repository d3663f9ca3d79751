// This sets the pass mark, and is far from the best. It compares |code|^2 - 2 vector . code, which
// halves the arithmetic. A code that is read from shared memory serves two vectors.

constexpr int kWidth = 32;
constexpr int kBlockSize = 128;  // and the codes in a tile
constexpr int kEach = 2;         // vectors for a thread

// The alignment lets a row be loaded 16 bytes at a time.
struct alignas(16) Row {
  float at[kWidth];
};

__device__ float dot(const Row& a, const Row& b) {
  float sum = 0;
  for (int d = 0; d < kWidth; ++d) sum += a.at[d] * b.at[d];
  return sum;
}

__global__ void search(const Row* vectors, const Row* codes, int* nearest, int m, int n) {
  __shared__ Row tile[kBlockSize];
  __shared__ float squares[kBlockSize];
  const int first = (blockIdx.x * kBlockSize + threadIdx.x) * kEach;
  Row own[kEach];
  float least[kEach];
  int winner[kEach] = {};
  for (int e = 0; e < kEach; ++e) {
    own[e] = vectors[min(first + e, m - 1)];
    least[e] = INFINITY;
  }

  for (int start = 0; start < n; start += kBlockSize) {
    const Row loaded = codes[min(start + static_cast<int>(threadIdx.x), n - 1)];
    tile[threadIdx.x] = loaded;
    squares[threadIdx.x] = dot(loaded, loaded);
    __syncthreads();  // the tile is full
                      // A last tile ends in copies of the last code, and a copy never wins.
#pragma unroll 4
    for (int j = 0; j < kBlockSize; ++j) {
      for (int e = 0; e < kEach; ++e) {
        const float excess = squares[j] - 2 * dot(own[e], tile[j]);
        if (excess < least[e]) {
          least[e] = excess;
          winner[e] = start + j;
        }
      }
    }
    __syncthreads();  // everyone has read it
  }
  for (int e = 0; e < kEach; ++e) {
    if (first + e < m) nearest[first + e] = winner[e];
  }
}

void solve(const float* vectors, const float* codes, int* nearest, [[maybe_unused]] void* scratch,
           int m, int n, cudaStream_t stream) {
  if (m == 0) return;
  const int blocks = (m + kEach * kBlockSize - 1) / (kEach * kBlockSize);
  search<<<blocks, kBlockSize, 0, stream>>>(reinterpret_cast<const Row*>(vectors),
                                            reinterpret_cast<const Row*>(codes), nearest, m, n);
}
