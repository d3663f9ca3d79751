// A block stages its tile and the halo around it, with zeros for what lies outside the image. So
// the inner loop tests no bounds, and its weights come from constant memory with no load of their
// own.

constexpr int kReach = 3;
constexpr int kSide = 2 * kReach + 1;  // of the filter
constexpr int kTile = 32;              // a block makes kTile x kTile outputs
constexpr int kBlockRows = 8;
constexpr int kStaged = kTile + 2 * kReach;

__constant__ float weights[kSide][kSide];

__device__ float pixel_at(const float* image, int height, int width, int y, int x) {
  return y >= 0 && y < height && x >= 0 && x < width ? image[y * width + x] : 0;
}

__global__ void convolve(const float* image, float* out, int height, int width) {
  __shared__ float staged[kStaged][kStaged];
  const int top = blockIdx.y * kTile;
  const int left = blockIdx.x * kTile;
  const int thread = threadIdx.y * kTile + threadIdx.x;
  for (int slot = thread; slot < kStaged * kStaged; slot += kTile * kBlockRows) {
    const int row = slot / kStaged;
    const int column = slot % kStaged;
    staged[row][column] =
        pixel_at(image, height, width, top + row - kReach, left + column - kReach);
  }
  __syncthreads();  // the tile and its halo are full

  const int x = left + threadIdx.x;
  for (int row = threadIdx.y; row < kTile; row += kBlockRows) {
    float sum = 0;
    for (int dy = 0; dy < kSide; ++dy) {
      for (int dx = 0; dx < kSide; ++dx)
        sum += weights[dy][dx] * staged[row + dy][threadIdx.x + dx];
    }
    if (top + row < height && x < width) out[(top + row) * width + x] = sum;
  }
}

void solve(const float* image, const float* filter, float* out, int height, int width,
           cudaStream_t stream) {
  if (height == 0 || width == 0) return;
  cudaMemcpyToSymbolAsync(weights, filter, sizeof weights, 0, cudaMemcpyDeviceToDevice, stream);
  const dim3 blocks((width + kTile - 1) / kTile, (height + kTile - 1) / kTile);
  convolve<<<blocks, dim3(kTile, kBlockRows), 0, stream>>>(image, out, height, width);
}
