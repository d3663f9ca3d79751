// A thread keeps its sums relative to the largest score so far, and scales them down when a larger
// one comes. So each score is used as soon as it is made, and none is stored.

constexpr int kWidth = 16;
constexpr int kBlockSize = 64;

// The alignment lets a token be loaded 16 bytes at a time.
struct alignas(16) Token {
  float at[kWidth];
};

__device__ float dot(const Token& a, const Token& b) {
  float sum = 0;
  for (int d = 0; d < kWidth; ++d) sum += a.at[d] * b.at[d];
  return sum;
}

__global__ void attend(const Token* q, const Token* k, const Token* v, Token* out, int length) {
  __shared__ Token keys[kBlockSize];
  __shared__ Token values[kBlockSize];
  const int first = blockIdx.x * length;  // the head's first token
  const int i = blockIdx.y * kBlockSize + threadIdx.x;
  const Token query = q[first + min(i, length - 1)];

  float top = -INFINITY;
  float total = 0;  // of exp(score - top)
  Token sum{};      // of exp(score - top) * value
  for (int start = 0; start < length; start += kBlockSize) {
    const int count = min(kBlockSize, length - start);
    if (threadIdx.x < count) {
      keys[threadIdx.x] = k[first + start + threadIdx.x];
      values[threadIdx.x] = v[first + start + threadIdx.x];
    }
    __syncthreads();  // the tiles are full
    for (int j = 0; j < count; ++j) {
      const float score = dot(query, keys[j]);
      const float new_top = fmaxf(top, score);
      const float shrink = __expf(top - new_top);
      const float weight = __expf(score - new_top);
      top = new_top;
      total = total * shrink + weight;
      for (int d = 0; d < kWidth; ++d) sum.at[d] = sum.at[d] * shrink + weight * values[j].at[d];
    }
    __syncthreads();  // everyone has read them
  }
  const float scale = 1 / total;
  for (float& part : sum.at) part *= scale;
  if (i < length) out[first + i] = sum;
}

void solve(const float* q, const float* k, const float* v, float* out, float* /*scratch*/,
           int heads, int length, cudaStream_t stream) {
  if (heads == 0) return;
  const auto tokens = [](const float* floats) { return reinterpret_cast<const Token*>(floats); };
  const dim3 blocks(heads, (length + kBlockSize - 1) / kBlockSize);
  attend<<<blocks, kBlockSize, 0, stream>>>(tokens(q), tokens(k), tokens(v),
                                            reinterpret_cast<Token*>(out), length);
}
