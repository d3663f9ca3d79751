// A warp reads its row 32 neighbouring scores at a time, and two reductions join its lanes.

constexpr int kWarpSize = 32;
constexpr unsigned kFullMask = 0xffffffff;
constexpr int kBlockSize = 128;

__global__ void softmax(const float* scores, float* weights, int rows, int columns) {
  const int row = (blockIdx.x * kBlockSize + threadIdx.x) / kWarpSize;
  const int lane = threadIdx.x % kWarpSize;
  if (row >= rows) return;  // a whole warp
  const float* const in = scores + row * columns;
  float* const out = weights + row * columns;

  float top = -INFINITY;
  for (int c = lane; c < columns; c += kWarpSize) top = fmaxf(top, in[c]);
  for (int stride = kWarpSize / 2; stride > 0; stride /= 2) {
    top = fmaxf(top, __shfl_xor_sync(kFullMask, top, stride));
  }
  float sum = 0;
  for (int c = lane; c < columns; c += kWarpSize) sum += expf(in[c] - top);
  for (int stride = kWarpSize / 2; stride > 0; stride /= 2) {
    sum += __shfl_xor_sync(kFullMask, sum, stride);
  }
  for (int c = lane; c < columns; c += kWarpSize) out[c] = expf(in[c] - top) / sum;
}

void solve(const float* scores, float* weights, int rows, int columns, cudaStream_t stream) {
  if (rows == 0) return;
  const int blocks = (rows * kWarpSize + kBlockSize - 1) / kBlockSize;
  softmax<<<blocks, kBlockSize, 0, stream>>>(scores, weights, rows, columns);
}
