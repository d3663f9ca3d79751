// The map is taken as squares of 2 x 2 charges. A thread turns a square over in its registers, and
// the block moves the squares through shared memory, so that every request is a whole line.

constexpr int kLanes = 32;  // a block moves kLanes x kLanes squares
constexpr int kBlockRows = 8;

// `down` and `across` count the squares of `by_time`. Each square is two ushort2, in two rows.
__global__ void transpose(const ushort2* by_time, ushort2* by_pad, int down, int across) {
  __shared__ ushort2 even_pads[kLanes][kLanes + 1];
  __shared__ ushort2 odd_pads[kLanes][kLanes + 1];
  const int top = blockIdx.y * kLanes;
  const int left = blockIdx.x * kLanes;
  const int lane = threadIdx.x;

  for (int turn = 0; turn < kLanes / kBlockRows; ++turn) {
    const int row = turn * kBlockRows + threadIdx.y;
    // Past the edge it loads the last square again. With no branch, all loads are in flight at
    // once.
    const int first = 2 * min(top + row, down - 1) * across + min(left + lane, across - 1);
    const ushort2 earlier = by_time[first];
    const ushort2 later = by_time[first + across];
    even_pads[row][lane] = make_ushort2(earlier.x, later.x);
    odd_pads[row][lane] = make_ushort2(earlier.y, later.y);
  }
  __syncthreads();  // a column of squares comes from all warps

  for (int column = threadIdx.y; column < kLanes; column += kBlockRows) {
    if (left + column >= across || top + lane >= down) return;
    const int first = 2 * (left + column) * down + top + lane;
    by_pad[first] = even_pads[lane][column];
    by_pad[first + down] = odd_pads[lane][column];
  }
}

void solve(const unsigned short* by_time, unsigned short* by_pad, int times, int pads,
           cudaStream_t stream) {
  if (times == 0 || pads == 0) return;
  const int down = times / 2;
  const int across = pads / 2;
  const dim3 blocks((across + kLanes - 1) / kLanes, (down + kLanes - 1) / kLanes);
  transpose<<<blocks, dim3(kLanes, kBlockRows), 0, stream>>>(
      reinterpret_cast<const ushort2*>(by_time), reinterpret_cast<ushort2*>(by_pad), down, across);
}
