// A team of lanes shares a row. It is wide enough to use the sectors that it loads, and narrow
// enough that a usual row keeps its lanes busy.

constexpr unsigned kFullMask = 0xffffffff;
constexpr int kBlockSize = 256;
constexpr int kTeam = 16;
constexpr int kRowsPerBlock = kBlockSize / kTeam;

__global__ void multiply(const int* starts, const int* columns, const float* values, const float* x,
                         float* y, int n) {
  const int row = blockIdx.x * kRowsPerBlock + threadIdx.x / kTeam;
  const int member = threadIdx.x % kTeam;
  float sum = 0;
  if (row < n) {  // a team without a row stays, because the shuffles name the whole warp
    const int end = starts[row + 1];
    for (int entry = starts[row] + member; entry < end; entry += kTeam) {
      sum += values[entry] * x[columns[entry]];
    }
  }
  for (int stride = kTeam / 2; stride > 0; stride /= 2) {
    sum += __shfl_xor_sync(kFullMask, sum, stride);
  }
  if (row < n && member == 0) y[row] = sum;
}

void solve(const int* starts, const int* columns, const float* values, const float* x, float* y,
           int n, cudaStream_t stream) {
  if (n == 0) return;
  const int blocks = (n + kRowsPerBlock - 1) / kRowsPerBlock;
  multiply<<<blocks, kBlockSize, 0, stream>>>(starts, columns, values, x, y, n);
}
