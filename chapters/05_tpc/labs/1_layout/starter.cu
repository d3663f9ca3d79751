// longest[pad] is the longest run of consecutive time bins in which that pad has a digit.
// A digit's x is its time bin, y its pad and z its charge. `map` is scratch.

constexpr int kWarpSize = 32;
constexpr int kBlockSize = 128;
constexpr int kTilePads = 8;
constexpr int kTileTimes = 4;  // TODO: a tile of 2-byte charges should fill 128 bytes
constexpr int kTileCells = kTilePads * kTileTimes;
constexpr int kStagedTimes = 32;  // the map is padded to a multiple of this

// Tiles follow each other across the pads, then through time. So do the cells of a tile.
__device__ int index_of(int time, int pad, int tiles_across) {
  const int tile = time / kTileTimes * tiles_across + pad / kTilePads;
  return tile * kTileCells + time % kTileTimes * kTilePads + pad % kTilePads;
}

__global__ void fill(const ushort4* digits, unsigned short* map, int n, int tiles_across) {
  const int i = blockIdx.x * kBlockSize + threadIdx.x;
  if (i >= n) return;
  const ushort4 digit = digits[i];
  map[index_of(digit.x, digit.y, tiles_across)] = digit.z;
}

// A block is one warp, and takes one column of tiles.
__global__ void filter(const unsigned short* map, int* longest, int pads, int times) {
  __shared__ unsigned short staged[kStagedTimes * kTilePads];  // [time][pad]
  const int lane = threadIdx.x;
  const int first_pad = blockIdx.x * kTilePads;
  const bool has_pad = lane < kTilePads && first_pad + lane < pads;
  int run = 0;
  int best = 0;
  for (int start = 0; start < times; start += kStagedTimes) {
    for (int time = 0; time < kStagedTimes; time += kTileTimes) {
      const unsigned short* const tile = map + index_of(start + time, first_pad, gridDim.x);
      staged[time * kTilePads + lane] = tile[lane];  // TODO: a whole tile in one load
    }
    __syncwarp();  // all bins are staged
    for (int time = 0; has_pad && time < kStagedTimes; ++time) {
      run = staged[time * kTilePads + lane] != 0 ? run + 1 : 0;
      best = max(best, run);
    }
    __syncwarp();  // all are read
  }
  if (has_pad) longest[first_pad + lane] = best;
}

void solve(const ushort4* digits, unsigned short* map, int* longest, int n, int pads, int times,
           cudaStream_t stream) {
  if (pads == 0) return;
  const int tiles_across = (pads + kTilePads - 1) / kTilePads;
  const int padded_times = (times + kStagedTimes - 1) / kStagedTimes * kStagedTimes;
  cudaMemsetAsync(map, 0, sizeof *map * padded_times * tiles_across * kTilePads, stream);
  const int blocks = (n + kBlockSize - 1) / kBlockSize;
  if (n > 0) fill<<<blocks, kBlockSize, 0, stream>>>(digits, map, n, tiles_across);
  filter<<<tiles_across, kWarpSize, 0, stream>>>(map, longest, pads, times);
}
