// counts[v] is the number of pixels that have the value v, for v from 0 to 255.

constexpr int kBins = 256;
constexpr int kBlockSize = 256;

// TODO: all the threads of the card queue up for the same few counters.
__global__ void count_pixels(const unsigned char* pixels, int* counts, int n) {
  const int i = blockIdx.x * kBlockSize + threadIdx.x;
  if (i < n) atomicAdd(&counts[pixels[i]], 1);
}

void solve(const unsigned char* pixels, int* counts, int n, cudaStream_t stream) {
  cudaMemsetAsync(counts, 0, kBins * sizeof(int), stream);
  if (n == 0) return;
  const int blocks = (n + kBlockSize - 1) / kBlockSize;
  count_pixels<<<blocks, kBlockSize, 0, stream>>>(pixels, counts, n);
}
