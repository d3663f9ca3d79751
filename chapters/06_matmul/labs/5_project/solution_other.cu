// The numbers fit in bytes, and __dp4a multiplies and adds four pairs of bytes at once.

constexpr int kWords = 8;        // of four bytes, in a row
constexpr int kBlockSize = 256;  // and the codes in a tile

struct alignas(16) Packed {
  int word[kWords];
};

__device__ Packed pack(const float4* rows, int row) {
  const auto byte = [](float value) { return __float2int_rn(value) & 0xffU; };
  Packed packed;
  for (int w = 0; w < kWords; ++w) {
    const float4 four = rows[row * kWords + w];
    packed.word[w] = byte(four.x) | byte(four.y) << 8 | byte(four.z) << 16 | byte(four.w) << 24;
  }
  return packed;
}

__device__ int dot(const Packed& a, const Packed& b) {
  int sum = 0;
  for (int w = 0; w < kWords; ++w) sum = __dp4a(a.word[w], b.word[w], sum);
  return sum;
}

__global__ void search(const float4* vectors, const float4* codes, int* nearest, int m, int n) {
  __shared__ Packed tile[kBlockSize];
  __shared__ int squares[kBlockSize];
  const int slot = threadIdx.x;
  const int i = blockIdx.x * kBlockSize + slot;
  const Packed vector = pack(vectors, min(i, m - 1));
  int least = INT_MAX;
  int winner = 0;
  for (int start = 0; start < n; start += kBlockSize) {
    const Packed code = pack(codes, min(start + slot, n - 1));
    tile[slot] = code;
    squares[slot] = dot(code, code);
    __syncthreads();  // the tile is full
    for (int j = 0; j < min(kBlockSize, n - start); ++j) {
      const int excess = squares[j] - 2 * dot(vector, tile[j]);
      if (excess < least) {
        least = excess;
        winner = start + j;
      }
    }
    __syncthreads();  // everyone has read it
  }
  if (i < m) nearest[i] = winner;
}

void solve(const float* vectors, const float* codes, int* nearest, [[maybe_unused]] void* scratch,
           int m, int n, cudaStream_t stream) {
  if (m == 0) return;
  search<<<(m + kBlockSize - 1) / kBlockSize, kBlockSize, 0, stream>>>(
      reinterpret_cast<const float4*>(vectors), reinterpret_cast<const float4*>(codes), nearest, m,
      n);
}
