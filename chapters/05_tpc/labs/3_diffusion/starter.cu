// `result` is the rod's temperatures after `steps` steps from `start`; there is at least one.
// `cells` is [n][16]. `spare` is scratch for n floats, and `table` for 5 * (n + 64).

constexpr int kBlockSize = 256;
constexpr int kReach = 2;
constexpr int kWeights = 2 * kReach + 1;
constexpr int kRecord = 16;  // floats for each cell, of which the first are its weights

// TODO: read the weights from a layout that suits a warp.
__global__ void advance(const float* cells, const float* before, float* after, int n) {
  const int i = blockIdx.x * kBlockSize + threadIdx.x;
  if (i >= n) return;
  float sum = 0;
  for (int k = 0; k < kWeights; ++k) {
    const float weight = cells[i * kRecord + k];
    sum += weight * before[min(max(i + k - kReach, 0), n - 1)];
  }
  after[i] = sum;
}

void solve(const float* cells, const float* start, float* result, float* spare,
           [[maybe_unused]] float* table, int n, int steps, cudaStream_t stream) {
  if (n == 0) return;
  const int blocks = (n + kBlockSize - 1) / kBlockSize;
  const float* before = start;
  for (int left = steps; left > 0; --left) {
    float* const after = left % 2 == 1 ? result : spare;  // so that the last step fills `result`
    advance<<<blocks, kBlockSize, 0, stream>>>(cells, before, after, n);
    before = after;
  }
}
