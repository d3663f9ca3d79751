// sums[row] is the sum of that row's pixels. The image is `rows` rows of `width` bytes, with no
// gaps between the rows.

constexpr int kWarpSize = 32;
constexpr unsigned kFullMask = 0xffffffff;
constexpr int kWarps = 4;
constexpr int kVectorBytes = sizeof(uint4);

__device__ int sum_of_bytes(unsigned word) {
  return (word & 0xff) + (word >> 8 & 0xff) + (word >> 16 & 0xff) + (word >> 24);
}

__global__ void sum_rows(const unsigned char* image, int* sums, int rows, int width) {
  const int lane = threadIdx.x % kWarpSize;
  const int row = blockIdx.x * kWarps + threadIdx.x / kWarpSize;
  if (row >= rows) return;  // a whole warp
  const unsigned char* const pixels = image + row * width;

  int sum = 0;
  const int vectors = width / kVectorBytes;
  for (int v = lane; v < vectors; v += kWarpSize) {
    const uint4 words = reinterpret_cast<const uint4*>(pixels)[v];
    sum += sum_of_bytes(words.x) + sum_of_bytes(words.y) + sum_of_bytes(words.z) +
           sum_of_bytes(words.w);
  }
  // The width need not be a multiple of 16: the last few pixels go one to a lane.
  const int last = vectors * kVectorBytes + lane;
  if (last < width) sum += pixels[last];

  for (int stride = kWarpSize / 2; stride > 0; stride /= 2) {
    sum += __shfl_xor_sync(kFullMask, sum, stride);
  }
  if (lane == 0) sums[row] = sum;
}

void solve(const unsigned char* image, int* sums, int rows, int width, cudaStream_t stream) {
  if (rows == 0) return;
  const int blocks = (rows + kWarps - 1) / kWarps;
  sum_rows<<<blocks, kWarps * kWarpSize, 0, stream>>>(image, sums, rows, width);
}
