// The weights are copied once into five rows, each starting on a cache line. From then on a warp's
// load of a weight is exactly one line.

constexpr int kBlockSize = 128;
constexpr int kReach = 2;
constexpr int kWeights = 2 * kReach + 1;
constexpr int kFloatsPerLine = 128 / sizeof(float);

__global__ void to_rows(const float* weights, float* table, int n, int pitch) {
  const int i = blockIdx.x * kBlockSize + threadIdx.x;
  if (i >= n) return;
  for (int k = 0; k < kWeights; ++k) table[k * pitch + i] = weights[i * kWeights + k];
}

__global__ void advance(const float* table, const float* before, float* after, int n, int pitch) {
  const int i = blockIdx.x * kBlockSize + threadIdx.x;
  if (i >= n) return;
  float sum = 0;
  for (int k = 0; k < kWeights; ++k) {
    const float weight = table[k * pitch + i];
    sum += weight * before[min(max(i + k - kReach, 0), n - 1)];
  }
  after[i] = sum;
}

void solve(const float* weights, const float* start, float* result, float* spare, float* table,
           int n, int steps, cudaStream_t stream) {
  if (n == 0) return;
  const int blocks = (n + kBlockSize - 1) / kBlockSize;
  const int pitch = (n + kFloatsPerLine - 1) / kFloatsPerLine * kFloatsPerLine;
  to_rows<<<blocks, kBlockSize, 0, stream>>>(weights, table, n, pitch);
  const float* before = start;
  for (int left = steps; left > 0; --left) {
    float* const after = left % 2 == 1 ? result : spare;  // so that the last step fills `result`
    advance<<<blocks, kBlockSize, 0, stream>>>(table, before, after, n, pitch);
    before = after;
  }
}
