// Each block scans a tile, and leaves its total. The totals are scanned by the same function, and
// then each tile adds what came before it.

constexpr int kWarpSize = 32;
constexpr unsigned kFullMask = 0xffffffff;
constexpr int kWarps = 8;
constexpr int kBlockSize = kWarps * kWarpSize;
constexpr int kEach = 4;  // neighbouring values, which a thread adds up by itself
constexpr int kTile = kBlockSize * kEach;

// The sum of the values of the block's lower threads. All must call, and only once.
__device__ int sum_before(int value) {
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
  for (int other = 0; other < kWarps; ++other) sum += other < warp ? warp_totals[other] : 0;
  return sum - value;
}

// `x` and `sums` may be one array. A lone tile leaves no total.
__global__ void scan_tiles(const int* x, int* sums, int* totals, int n) {
  const int first = blockIdx.x * kTile + threadIdx.x * kEach;
  int own[kEach];
  int sum = 0;
  for (int k = 0; k < kEach; ++k) {
    sum += first + k < n ? x[first + k] : 0;
    own[k] = sum;
  }
  const int before = sum_before(sum);
  for (int k = 0; k < kEach; ++k) {
    if (first + k < n) sums[first + k] = before + own[k];
  }
  if (gridDim.x > 1 && threadIdx.x == kBlockSize - 1) totals[blockIdx.x] = before + sum;
}

// Block b serves tile b + 1, since nothing comes before the first.
__global__ void add_earlier_tiles(const int* scanned_totals, int* sums, int n) {
  const int earlier = scanned_totals[blockIdx.x];
  for (int k = 0; k < kEach; ++k) {
    const int i = (blockIdx.x + 1) * kTile + k * kBlockSize + threadIdx.x;
    if (i < n) sums[i] += earlier;
  }
}

void solve(const int* x, int* sums, int* scratch, int n, cudaStream_t stream) {
  if (n == 0) return;
  const int tiles = (n + kTile - 1) / kTile;
  scan_tiles<<<tiles, kBlockSize, 0, stream>>>(x, sums, scratch, n);
  if (tiles == 1) return;
  solve(scratch, scratch, scratch + tiles, tiles, stream);
  add_earlier_tiles<<<tiles - 1, kBlockSize, 0, stream>>>(scratch, sums, n);
}
