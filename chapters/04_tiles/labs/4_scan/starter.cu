// sums[i] = x[0] + x[1] + ... + x[i]. `scratch` has room for n ints.

constexpr int kBlockSize = 256;

// If each value of `before` is a sum of `stride` numbers, each of `after` is one of twice as many.
__global__ void add_earlier(const int* before, int* after, int stride, int n) {
  const int i = blockIdx.x * kBlockSize + threadIdx.x;
  if (i < n) after[i] = before[i] + (i >= stride ? before[i - stride] : 0);
}

// TODO: every pass is a launch, and reads and writes the whole array.
void solve(const int* x, int* sums, int* scratch, int n, cudaStream_t stream) {
  if (n == 0) return;
  int passes = 1;
  while (1 << passes < n) ++passes;
  const int blocks = (n + kBlockSize - 1) / kBlockSize;
  const int* before = x;
  for (int pass = 0; pass < passes; ++pass) {
    int* const after = (passes - pass) % 2 == 1 ? sums : scratch;  // the last pass fills `sums`
    add_earlier<<<blocks, kBlockSize, 0, stream>>>(before, after, 1 << pass, n);
    before = after;
  }
}
