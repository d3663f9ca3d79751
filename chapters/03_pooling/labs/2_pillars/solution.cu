// Coordinates round down, not toward zero. The upper bound is left out. An empty frame skips the
// launch, but only after the counts are cleared.

constexpr int kBlockSize = 128;

__device__ int square_of(float coordinate, float side) {
  return static_cast<int>(floorf(coordinate / side));
}

__device__ bool is_inside(int square, int squares) { return square >= 0 && square < squares; }

__global__ void count_points(const float2* points, float side, int* counts, int n, int width,
                             int height) {
  const int i = blockIdx.x * kBlockSize + threadIdx.x;
  if (i >= n) return;
  const float2 point = points[i];
  const int column = square_of(point.x, side);
  const int row = square_of(point.y, side);
  if (is_inside(column, width) && is_inside(row, height))
    atomicAdd(&counts[row * width + column], 1);
}

void solve(const float2* points, float side, int* counts, int n, int width, int height,
           cudaStream_t stream) {
  cudaMemsetAsync(counts, 0, sizeof(int) * width * height, stream);
  if (n == 0) return;
  const int blocks = (n + kBlockSize - 1) / kBlockSize;
  count_points<<<blocks, kBlockSize, 0, stream>>>(points, side, counts, n, width, height);
}
