// out[channel * pixels + pixel] = in[pixel * channels + channel].

constexpr int kTile = 32;  // a block moves kTile channels of kTile pixels
constexpr int kBlockRows = 8;

__global__ void to_planes(const float* in, float* out, int pixels, int channels) {
  const int first_pixel = blockIdx.x * kTile;
  const int first_channel = blockIdx.y * kTile;
  // TODO: make the stores coalesce as well as the loads.
  for (int row = threadIdx.y; row < kTile; row += kBlockRows) {
    const int pixel = first_pixel + row;
    const int channel = first_channel + threadIdx.x;
    if (pixel < pixels && channel < channels) {
      out[channel * pixels + pixel] = in[pixel * channels + channel];
    }
  }
}

void solve(const float* in, float* out, int pixels, int channels, cudaStream_t stream) {
  if (pixels == 0) return;
  const dim3 blocks((pixels + kTile - 1) / kTile, (channels + kTile - 1) / kTile);
  to_planes<<<blocks, dim3(kTile, kBlockRows), 0, stream>>>(in, out, pixels, channels);
}
