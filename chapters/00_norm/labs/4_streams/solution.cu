// The rows travel in pieces, which take the streams in turn. While one piece goes out, the one
// before it comes back.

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

void solve(const float* x, float* y, float* on_card, int rows, int columns, cudaStream_t) {
  constexpr int kStreams = 3;  // for a piece going out, one in the kernel and one coming back
  constexpr int kPieces = 8;   // more would overlap better, but each copy takes time to start
  cudaStream_t streams[kStreams];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);

  for (int piece = 0; piece < kPieces; ++piece) {
    const int first_row = rows * piece / kPieces;
    const int count = rows * (piece + 1) / kPieces - first_row;
    if (count == 0) continue;
    const int first = first_row * columns;
    const size_t bytes = sizeof(float) * count * columns;
    const cudaStream_t stream = streams[piece % kStreams];
    cudaMemcpyAsync(on_card + first, x + first, bytes, cudaMemcpyHostToDevice, stream);
    normalise<<<count, kWarpSize, 0, stream>>>(on_card + first, columns);
    cudaMemcpyAsync(y + first, on_card + first, bytes, cudaMemcpyDeviceToHost, stream);
  }

  for (const cudaStream_t stream : streams) {
    cudaStreamSynchronize(stream);
    cudaStreamDestroy(stream);
  }
}
