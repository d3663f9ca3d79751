// The layout stays. A block's weights are one aligned range, which it loads a line at a time into
// shared memory. There a stride of five floats meets no bank conflict.

constexpr int kBlockSize = 128;
constexpr int kReach = 2;
constexpr int kWeights = 2 * kReach + 1;

__global__ void advance(const float* weights, const float* before, float* after, int n) {
  __shared__ float staged[kBlockSize * kWeights];
  const int first = blockIdx.x * kBlockSize;
  const int count = min(kBlockSize, n - first) * kWeights;
  for (int slot = threadIdx.x; slot < count; slot += kBlockSize) {
    staged[slot] = weights[first * kWeights + slot];
  }
  __syncthreads();  // a cell's weights were loaded by other threads
  const int i = first + threadIdx.x;
  if (i >= n) return;
  float sum = 0;
  for (int k = 0; k < kWeights; ++k) {
    const float weight = staged[threadIdx.x * kWeights + k];
    sum += weight * before[min(max(i + k - kReach, 0), n - 1)];
  }
  after[i] = sum;
}

void solve(const float* weights, const float* start, float* result, float* spare,
           [[maybe_unused]] float* table, int n, int steps, cudaStream_t stream) {
  if (n == 0) return;
  const int blocks = (n + kBlockSize - 1) / kBlockSize;
  const float* before = start;
  for (int left = steps; left > 0; --left) {
    float* const after = left % 2 == 1 ? result : spare;  // so that the last step fills `result`
    advance<<<blocks, kBlockSize, 0, stream>>>(weights, before, after, n);
    before = after;
  }
}
