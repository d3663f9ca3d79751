// nearest[i] is the index of the code that is nearest to vector i, the lowest if several tie.
// `vectors` is [m][32] and `codes` is [n][32]. All hold whole numbers from -100 to 100.

constexpr int kWidth = 32;
constexpr int kBlockSize = 128;

// The alignment lets a row be loaded 16 bytes at a time.
struct alignas(16) Row {
  float at[kWidth];
};

__global__ void search(const Row* vectors, const Row* codes, int* nearest, int m, int n) {
  const int i = blockIdx.x * kBlockSize + threadIdx.x;
  if (i >= m) return;
  const Row vector = vectors[i];
  float least = INFINITY;
  int winner = 0;
  for (int j = 0; j < n; ++j) {
    const Row code = codes[j];
    float dist2 = 0;
    for (int d = 0; d < kWidth; ++d) {
      const float difference = vector.at[d] - code.at[d];
      dist2 += difference * difference;
    }
    if (dist2 < least) {
      least = dist2;
      winner = j;
    }
  }
  nearest[i] = winner;
}

void solve(const float* vectors, const float* codes, int* nearest, [[maybe_unused]] void* scratch,
           int m, int n, cudaStream_t stream) {
  if (m == 0) return;
  const int blocks = (m + kBlockSize - 1) / kBlockSize;
  search<<<blocks, kBlockSize, 0, stream>>>(reinterpret_cast<const Row*>(vectors),
                                            reinterpret_cast<const Row*>(codes), nearest, m, n);
}
