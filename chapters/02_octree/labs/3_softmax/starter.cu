// Each row of `weights` is the softmax of that row of `scores`. Both are [rows][columns].

constexpr int kBlockSize = 128;

// TODO: give each row a warp.
__global__ void softmax(const float* scores, float* weights, int rows, int columns) {
  const int row = blockIdx.x * kBlockSize + threadIdx.x;
  if (row >= rows) return;
  const float* const in = scores + row * columns;
  float* const out = weights + row * columns;

  float top = -INFINITY;
  for (int c = 0; c < columns; ++c) top = fmaxf(top, in[c]);
  float sum = 0;
  for (int c = 0; c < columns; ++c) sum += expf(in[c] - top);
  for (int c = 0; c < columns; ++c) out[c] = expf(in[c] - top) / sum;
}

void solve(const float* scores, float* weights, int rows, int columns, cudaStream_t stream) {
  if (rows == 0) return;
  const int blocks = (rows + kBlockSize - 1) / kBlockSize;
  softmax<<<blocks, kBlockSize, 0, stream>>>(scores, weights, rows, columns);
}
