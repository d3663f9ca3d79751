// Global memory holds one number for each block. The offset within the block is cheaper to compute
// again than to store, scan and load.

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

__global__ void count_pairs(const int2* spans, int* block_counts, int n) {
  const int i = blockIdx.x * kBlockSize + threadIdx.x;
  const int2 span = i < n ? spans[i] : make_int2(0, 0);
  const Scan scan = block_scan(span.y - span.x);
  if (threadIdx.x == 0) block_counts[blockIdx.x] = scan.total;
}

__global__ void write_pairs(const int2* spans, const int* block_offsets, int2* pairs, int n) {
  const int i = blockIdx.x * kBlockSize + threadIdx.x;
  const int2 span = i < n ? spans[i] : make_int2(0, 0);
  int offset = block_offsets[blockIdx.x] + block_scan(span.y - span.x).before;
  for (int tile = span.x; tile < span.y; ++tile) pairs[offset++] = make_int2(tile, i);
}

void solve(const int2* spans, int2* pairs, int* scratch, int n, cudaStream_t stream) {
  if (n == 0) return;
  const int blocks = (n + kBlockSize - 1) / kBlockSize;
  count_pairs<<<blocks, kBlockSize, 0, stream>>>(spans, scratch, n);
  scan_in_place<<<1, kBlockSize, 0, stream>>>(scratch, blocks);
  write_pairs<<<blocks, kBlockSize, 0, stream>>>(spans, scratch, pairs, n);
}
