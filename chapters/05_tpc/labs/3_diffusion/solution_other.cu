// The weights stay together, but are packed with nothing between them. A warp's five loads then
// share five lines, which L1 keeps from one load to the next.

constexpr int kBlockSize = 256;
constexpr int kReach = 2;
constexpr int kWeights = 2 * kReach + 1;
constexpr int kRecord = 16;  // floats for each cell, of which the first are its weights

__global__ void pack(const float* cells, float* packed, int count) {
  const int slot = blockIdx.x * kBlockSize + threadIdx.x;
  if (slot < count) packed[slot] = cells[slot / kWeights * kRecord + slot % kWeights];
}

__global__ void advance(const float* packed, const float* before, float* after, int n) {
  const int i = blockIdx.x * kBlockSize + threadIdx.x;
  if (i >= n) return;
  float sum = 0;
  for (int k = 0; k < kWeights; ++k) {
    sum += packed[i * kWeights + k] * before[min(max(i + k - kReach, 0), n - 1)];
  }
  after[i] = sum;
}

void solve(const float* cells, const float* start, float* result, float* spare, float* table, int n,
           int steps, cudaStream_t stream) {
  if (n == 0) return;
  const int blocks = (n + kBlockSize - 1) / kBlockSize;
  pack<<<blocks * kWeights, kBlockSize, 0, stream>>>(cells, table, n * kWeights);
  const float* before = start;
  for (int left = steps; left > 0; --left) {
    float* const after = left % 2 == 1 ? result : spare;  // so that the last step fills `result`
    advance<<<blocks, kBlockSize, 0, stream>>>(table, before, after, n);
    before = after;
  }
}
