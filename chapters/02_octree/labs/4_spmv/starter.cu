// y = A x, for a sparse matrix of n rows. Row r has the entries from starts[r] up to starts[r + 1],
// and entry e has the value values[e], in the column columns[e].

constexpr int kBlockSize = 128;

// TODO: let neighbouring lanes read neighbouring entries.
__global__ void multiply(const int* starts, const int* columns, const float* values, const float* x,
                         float* y, int n) {
  const int row = blockIdx.x * kBlockSize + threadIdx.x;
  if (row >= n) return;
  const int end = starts[row + 1];
  float sum = 0;
  for (int entry = starts[row]; entry < end; ++entry) sum += values[entry] * x[columns[entry]];
  y[row] = sum;
}

void solve(const int* starts, const int* columns, const float* values, const float* x, float* y,
           int n, cudaStream_t stream) {
  if (n == 0) return;
  const int blocks = (n + kBlockSize - 1) / kBlockSize;
  multiply<<<blocks, kBlockSize, 0, stream>>>(starts, columns, values, x, y, n);
}
