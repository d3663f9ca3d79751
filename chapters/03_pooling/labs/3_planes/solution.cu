// Lanes run across channels to load, and across pixels to store. The tile carries each value from
// the one thread to the other, and its padding spreads a column over all banks.

constexpr int kTile = 32;  // a block moves kTile channels of kTile pixels
constexpr int kBlockRows = 8;

__global__ void to_planes(const float* in, float* out, int pixels, int channels) {
  const int first_pixel = blockIdx.x * kTile;
  const int first_channel = blockIdx.y * kTile;
  __shared__ float tile[kTile][kTile + 1];
  for (int row = threadIdx.y; row < kTile; row += kBlockRows) {
    const int pixel = first_pixel + row;
    const int channel = first_channel + threadIdx.x;
    if (pixel < pixels && channel < channels) {
      tile[row][threadIdx.x] = in[pixel * channels + channel];
    }
  }
  __syncthreads();  // a column of the tile comes from all warps
  for (int row = threadIdx.y; row < kTile; row += kBlockRows) {
    const int pixel = first_pixel + threadIdx.x;
    const int channel = first_channel + row;
    if (pixel < pixels && channel < channels) {
      out[channel * pixels + pixel] = tile[threadIdx.x][row];
    }
  }
}

void solve(const float* in, float* out, int pixels, int channels, cudaStream_t stream) {
  if (pixels == 0) return;
  const dim3 blocks((pixels + kTile - 1) / kTile, (channels + kTile - 1) / kTile);
  to_planes<<<blocks, dim3(kTile, kBlockRows), 0, stream>>>(in, out, pixels, channels);
}
