// offsets[i] is the total size of tensors 0 to i - 1, for i from 0 to n. Tensor i has shapes[i].x
// rows of shapes[i].y bytes. `scratch` has room for n + 1 values.

constexpr int kWarpSize = 32;
constexpr unsigned kFullMask = 0xffffffff;
constexpr int kWarps = 4;
constexpr int kBlockSize = kWarps * kWarpSize;

struct Scan {
  long long before;  // the sum over the block's lower threads
  long long total;   // the sum over all its threads
};

// All threads of the block must call.
__device__ Scan block_scan(long long value) {
  __shared__ int warp_totals[kWarps];
  const int lane = threadIdx.x % kWarpSize;
  const int warp = threadIdx.x / kWarpSize;
  long long sum = value;
  for (int stride = 1; stride < kWarpSize; stride *= 2) {
    const long long below = __shfl_up_sync(kFullMask, sum, stride);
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
__global__ void scan_in_place(long long* values, int count) {
  long long carried = 0;
  for (int start = 0; start < count; start += kBlockSize) {
    const int i = start + threadIdx.x;
    const Scan scan = block_scan(i < count ? values[i] : 0);
    if (i < count) values[i] = carried + scan.before;
    carried += scan.total;
  }
}

__device__ long long bytes_of(const int2* shapes, int i, int n) {
  if (i >= n) return 0;
  const int2 shape = shapes[i];
  return shape.x * shape.y;
}

__global__ void sum_blocks(const int2* shapes, long long* block_sums, int n) {
  const Scan scan = block_scan(bytes_of(shapes, blockIdx.x * kBlockSize + threadIdx.x, n));
  if (threadIdx.x == 0) block_sums[blockIdx.x] = scan.total;
}

__global__ void write_offsets(const int2* shapes, const long long* block_offsets,
                              long long* offsets, int n) {
  const int i = blockIdx.x * kBlockSize + threadIdx.x;
  const Scan scan = block_scan(bytes_of(shapes, i, n));
  if (i <= n) offsets[i] = block_offsets[blockIdx.x] + scan.before;
}

void solve(const int2* shapes, long long* offsets, long long* scratch, int n, cudaStream_t stream) {
  const int blocks = n / kBlockSize + 1;  // for n + 1 offsets
  sum_blocks<<<blocks, kBlockSize, 0, stream>>>(shapes, scratch, n);
  scan_in_place<<<1, kBlockSize, 0, stream>>>(scratch, blocks);
  write_offsets<<<blocks, kBlockSize, 0, stream>>>(shapes, scratch, offsets, n);
}
