// One stream makes all the copies to the card. An event after each lets the given stream go on with
// that piece, so the host never waits.

#include <algorithm>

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
  constexpr int kPieces = 8;
  cudaStream_t outbound = nullptr;
  cudaEvent_t arrived = nullptr;
  cudaStreamCreate(&outbound);
  cudaEventCreateWithFlags(&arrived, cudaEventDisableTiming);

  const int most = (rows + kPieces - 1) / kPieces;
  for (int done = 0; done < rows; done += most) {
    const int count = std::min(most, rows - done);
    float* const piece = on_card + done * columns;
    const size_t bytes = sizeof(float) * count * columns;
    cudaMemcpyAsync(piece, x + done * columns, bytes, cudaMemcpyHostToDevice, outbound);
    cudaEventRecord(arrived, outbound);
    cudaStreamWaitEvent(stream, arrived);
    normalise<<<count, kWarpSize, 0, stream>>>(piece, columns);
    cudaMemcpyAsync(y + done * columns, piece, bytes, cudaMemcpyDeviceToHost, stream);
  }

  // Both last until their work is done.
  cudaEventDestroy(arrived);
  cudaStreamDestroy(outbound);
}
