// Each row of y is that row of x, normalised. Both are in the pinned memory of the host, and
// `on_card` is scratch of the same size on the card.

constexpr int kWarpSize = 32;

// In place, with one warp for each row.
__global__ void normalise(float* values, int columns) {
  float* const row = values + blockIdx.x * columns;
  float squares = 0;
  for (int i = threadIdx.x; i < columns; i += kWarpSize) squares += row[i] * row[i];
  for (int stride = kWarpSize / 2; stride > 0; stride /= 2) {
    squares += __shfl_xor_sync(0xffffffff, squares, stride);
  }
  const float scale = rsqrtf(squares / columns + 1e-5F);
  for (int i = threadIdx.x; i < columns; i += kWarpSize) row[i] *= scale;
}

void solve(const float* x, float* y, float* on_card, int rows, int columns, cudaStream_t stream) {
  if (rows == 0) return;
  // TODO: nothing comes back until everything has gone out.
  const size_t bytes = sizeof(float) * rows * columns;
  cudaMemcpyAsync(on_card, x, bytes, cudaMemcpyHostToDevice, stream);
  normalise<<<rows, kWarpSize, 0, stream>>>(on_card, columns);
  cudaMemcpyAsync(y, on_card, bytes, cudaMemcpyDeviceToHost, stream);
  cudaStreamSynchronize(stream);
}
