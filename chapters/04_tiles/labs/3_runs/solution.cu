// A start's slot is the number of starts in earlier blocks, plus those earlier in its own block.

constexpr int kWarpSize = 32;
constexpr unsigned kFullMask = 0xffffffff;
constexpr int kWarps = 4;
constexpr int kBlockSize = kWarps * kWarpSize;

struct Scan {
  int before;  // the sum over the block's lower threads
  int total;   // the sum over all its threads
};

// All threads of the block must call.
__device__ Scan block_scan(int value) {
  __shared__ int warp_totals[kWarps];
  const int lane = threadIdx.x % kWarpSize;
  const int warp = threadIdx.x / kWarpSize;
  int sum = value;
  for (int stride = 1; stride < kWarpSize; stride *= 2) {
    const int below = __shfl_up_sync(kFullMask, sum, stride);
    if (lane >= stride) sum += below;
  }
  if (lane == kWarpSize - 1) warp_totals[warp] = sum;
  __syncthreads();  // all totals are written
  Scan scan{sum - value, 0};
  for (int other = 0; other < kWarps; ++other) {
    if (other < warp) scan.before += warp_totals[other];
    scan.total += warp_totals[other];
  }
  __syncthreads();  // all are read, before the next call overwrites them
  return scan;
}

// Replaces each value by the sum of those before it. Launch it with one block.
__global__ void scan_in_place(int* values, int count) {
  int carried = 0;
  for (int start = 0; start < count; start += kBlockSize) {
    const int i = start + threadIdx.x;
    const Scan scan = block_scan(i < count ? values[i] : 0);
    if (i < count) values[i] = carried + scan.before;
    carried += scan.total;
  }
}

__device__ bool starts_run(const int* labels, int i, int n) {
  return i < n && (i == 0 || labels[i] != labels[i - 1]);
}

__global__ void count_starts(const int* labels, int* block_counts, int n) {
  const int total =
      __syncthreads_count(starts_run(labels, blockIdx.x * kBlockSize + threadIdx.x, n));
  if (threadIdx.x == 0) block_counts[blockIdx.x] = total;
}

__global__ void write_starts(const int* labels, const int* block_offsets, int* starts, int* count,
                             int n) {
  const int i = blockIdx.x * kBlockSize + threadIdx.x;
  const bool is_start = starts_run(labels, i, n);
  const Scan scan = block_scan(is_start ? 1 : 0);
  const int offset = block_offsets[blockIdx.x];
  if (is_start) starts[offset + scan.before] = i;
  if (i == n - 1) *count = offset + scan.total;
}

void solve(const int* labels, int* starts, int* count, int* scratch, int n, cudaStream_t stream) {
  cudaMemsetAsync(count, 0, sizeof(int), stream);
  if (n == 0) return;
  const int blocks = (n + kBlockSize - 1) / kBlockSize;
  count_starts<<<blocks, kBlockSize, 0, stream>>>(labels, scratch, n);
  scan_in_place<<<1, kBlockSize, 0, stream>>>(scratch, blocks);
  write_starts<<<blocks, kBlockSize, 0, stream>>>(labels, scratch, starts, count, n);
}
