// A warp takes a stretch of labels by itself. A ballot is then the whole local scan, and no barrier
// is needed.

constexpr int kWarpSize = 32;
constexpr unsigned kFullMask = 0xffffffff;
constexpr int kWarps = 4;
constexpr int kStretch = 8 * kWarpSize;

__device__ bool starts_run(const int* labels, int i, int n) {
  return i < n && (i == 0 || labels[i] != labels[i - 1]);
}

__global__ void count_starts(const int* labels, int* warp_counts, int n) {
  const int warp = blockIdx.x * kWarps + threadIdx.y;
  int count = 0;
  for (int done = 0; done < kStretch; done += kWarpSize) {
    const int i = warp * kStretch + done + threadIdx.x;
    count += __popc(__ballot_sync(kFullMask, starts_run(labels, i, n)));
  }
  if (warp * kStretch < n && threadIdx.x == 0) warp_counts[warp] = count;
}

// Replaces each value by the sum of those before it. Launch it with one warp.
__global__ void scan_in_place(int* values, int count, int* total) {
  const int lane = threadIdx.x;
  int carried = 0;
  for (int start = 0; start < count; start += kWarpSize) {
    const int value = start + lane < count ? values[start + lane] : 0;
    int sum = value;
    for (int stride = 1; stride < kWarpSize; stride *= 2) {
      const int below = __shfl_up_sync(kFullMask, sum, stride);
      if (lane >= stride) sum += below;
    }
    if (start + lane < count) values[start + lane] = carried + sum - value;
    carried += __shfl_sync(kFullMask, sum, kWarpSize - 1);
  }
  if (lane == 0) *total = carried;
}

__global__ void write_starts(const int* labels, const int* warp_offsets, int* starts, int n) {
  const int warp = blockIdx.x * kWarps + threadIdx.y;
  if (warp * kStretch >= n) return;
  const unsigned lower_lanes = (1U << threadIdx.x) - 1;
  int offset = warp_offsets[warp];
  for (int done = 0; done < kStretch; done += kWarpSize) {
    const int i = warp * kStretch + done + threadIdx.x;
    const bool is_start = starts_run(labels, i, n);
    const unsigned votes = __ballot_sync(kFullMask, is_start);
    if (is_start) starts[offset + __popc(votes & lower_lanes)] = i;
    offset += __popc(votes);
  }
}

void solve(const int* labels, int* starts, int* count, int* scratch, int n, cudaStream_t stream) {
  cudaMemsetAsync(count, 0, sizeof(int), stream);
  if (n == 0) return;
  const int warps = (n + kStretch - 1) / kStretch;
  const int blocks = (warps + kWarps - 1) / kWarps;
  const dim3 threads(kWarpSize, kWarps);
  count_starts<<<blocks, threads, 0, stream>>>(labels, scratch, n);
  scan_in_place<<<1, kWarpSize, 0, stream>>>(scratch, warps, count);
  write_starts<<<blocks, threads, 0, stream>>>(labels, scratch, starts, n);
}
