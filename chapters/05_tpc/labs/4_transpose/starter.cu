// by_pad[pad * times + time] = by_time[time * pads + pad]. Both counts are even.

constexpr int kLanes = 32;
constexpr int kBlockRows = 8;

// TODO: a warp's load is half a line, and its store is 32 pieces of 2 bytes.
__global__ void transpose(const unsigned short* by_time, unsigned short* by_pad, int times,
                          int pads) {
  const int pad = blockIdx.x * kLanes + threadIdx.x;
  const int time = blockIdx.y * kBlockRows + threadIdx.y;
  if (time < times && pad < pads) by_pad[pad * times + time] = by_time[time * pads + pad];
}

void solve(const unsigned short* by_time, unsigned short* by_pad, int times, int pads,
           cudaStream_t stream) {
  if (times == 0 || pads == 0) return;
  const dim3 blocks((pads + kLanes - 1) / kLanes, (times + kBlockRows - 1) / kBlockRows);
  transpose<<<blocks, dim3(kLanes, kBlockRows), 0, stream>>>(by_time, by_pad, times, pads);
}
