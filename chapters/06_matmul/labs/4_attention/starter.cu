// For each head: out[i] is the sum over j of weight[i][j] * v[j], where row i of the weights is the
// softmax of dot(q[i], k[j]). `scratch` has room for heads * length * length floats.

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

// In all three kernels a thread has one query, i. A head's scores lie as [j][i], so that lanes
// touch neighbouring floats.
__global__ void score(const Token* q, const Token* k, float* scores, int length) {
  const int first = blockIdx.x * length;  // the head's first token
  const int i = blockIdx.y * kBlockSize + threadIdx.x;
  if (i >= length) return;
  const Token query = q[first + i];
  for (int j = 0; j < length; ++j) {
    const Token key = k[first + j];
    scores[(first + j) * length + i] = dot(query, key);
  }
}

__global__ void softmax(float* scores, int length) {
  const int i = blockIdx.y * kBlockSize + threadIdx.x;
  if (i >= length) return;
  float* const own = scores + blockIdx.x * length * length + i;
  float top = -INFINITY;
  for (int j = 0; j < length; ++j) top = fmaxf(top, own[j * length]);
  float total = 0;
  for (int j = 0; j < length; ++j) total += __expf(own[j * length] - top);
  const float scale = 1 / total;
  for (int j = 0; j < length; ++j) own[j * length] = __expf(own[j * length] - top) * scale;
}

__global__ void blend(const float* weights, const Token* v, Token* out, int length) {
  const int first = blockIdx.x * length;
  const int i = blockIdx.y * kBlockSize + threadIdx.x;
  if (i >= length) return;
  Token sum{};
  for (int j = 0; j < length; ++j) {
    const float weight = weights[(first + j) * length + i];
    const Token value = v[first + j];
    for (int d = 0; d < kWidth; ++d) sum.at[d] += weight * value.at[d];
  }
  out[first + i] = sum;
}

// TODO: one kernel, which stores no score.
void solve(const float* q, const float* k, const float* v, float* out, float* scratch, int heads,
           int length, cudaStream_t stream) {
  if (heads == 0) return;
  const auto tokens = [](const float* floats) { return reinterpret_cast<const Token*>(floats); };
  const dim3 blocks(heads, (length + kBlockSize - 1) / kBlockSize);
  score<<<blocks, kBlockSize, 0, stream>>>(tokens(q), tokens(k), scratch, length);
  softmax<<<blocks, kBlockSize, 0, stream>>>(scratch, length);
  blend<<<blocks, kBlockSize, 0, stream>>>(scratch, tokens(v), reinterpret_cast<Token*>(out),
                                           length);
}
