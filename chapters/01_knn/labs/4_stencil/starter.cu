// out[y][x] is the sum of filter[dy][dx] * image[y + dy - 3][x + dx - 3], for dy and dx from 0
// to 6. Outside the image, every pixel is 0.

constexpr int kReach = 3;
constexpr int kSide = 2 * kReach + 1;  // of the filter
constexpr int kTile = 32;              // a block makes kTile x kTile outputs
constexpr int kBlockRows = 8;

__device__ float pixel_at(const float* image, int height, int width, int y, int x) {
  return y >= 0 && y < height && x >= 0 && x < width ? image[y * width + x] : 0;
}

// TODO: read the pixels from shared memory, and the filter from constant memory.
__global__ void convolve(const float* image, const float* filter, float* out, int height,
                         int width) {
  const int x = blockIdx.x * kTile + threadIdx.x;
  for (int row = threadIdx.y; row < kTile; row += kBlockRows) {
    const int y = blockIdx.y * kTile + row;
    if (y >= height || x >= width) return;
    float sum = 0;
    for (int dy = 0; dy < kSide; ++dy) {
      for (int dx = 0; dx < kSide; ++dx) {
        const float pixel = pixel_at(image, height, width, y + dy - kReach, x + dx - kReach);
        sum += filter[dy * kSide + dx] * pixel;
      }
    }
    out[y * width + x] = sum;
  }
}

void solve(const float* image, const float* filter, float* out, int height, int width,
           cudaStream_t stream) {
  if (height == 0 || width == 0) return;
  const dim3 blocks((width + kTile - 1) / kTile, (height + kTile - 1) / kTile);
  convolve<<<blocks, dim3(kTile, kBlockRows), 0, stream>>>(image, filter, out, height, width);
}
