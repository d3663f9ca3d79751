// `result` is the rod's temperatures after `steps` steps from `start`; there is at least one.
// `weights` is [n][5]. `spare` is scratch for n floats, and `table` for 5 * (n + 64).

constexpr int kBlockSize = 128;
constexpr int kReach = 2;
constexpr int kWeights = 2 * kReach + 1;

// TODO: read the weights from a layout that suits a warp.
__global__ void advance(const float* weights, const float* before, float* after, int n) {
  const int i = blockIdx.x * kBlockSize + threadIdx.x;
  if (i >= n) return;
  float sum = 0;
  for (int k = 0; k < kWeights; ++k) {
    const float weight = weights[i * kWeights + k];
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
