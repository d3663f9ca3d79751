// One pass finds both the maximum and the sum: whenever the maximum rises, the sum is scaled down.

#include <cfloat>

constexpr int kWarpSize = 32;
constexpr unsigned kFullMask = 0xffffffff;
constexpr int kBlockSize = 128;

struct Partial {
  float top;
  float sum;  // of exp(score - top)
};

__device__ Partial merge(Partial a, Partial b) {
  const float top = fmaxf(a.top, b.top);
  return {top, a.sum * expf(a.top - top) + b.sum * expf(b.top - top)};
}

__global__ void softmax(const float* scores, float* weights, int rows, int columns) {
  const int row = (blockIdx.x * kBlockSize + threadIdx.x) / kWarpSize;
  const int lane = threadIdx.x % kWarpSize;
  if (row >= rows) return;  // a whole warp
  const float* const in = scores + row * columns;
  float* const out = weights + row * columns;

  Partial all{-FLT_MAX, 0};  // not -INFINITY, whose difference from itself is NaN
  for (int c = lane; c < columns; c += kWarpSize) all = merge(all, {in[c], 1});
  for (int stride = kWarpSize / 2; stride > 0; stride /= 2) {
    all = merge(all, {__shfl_xor_sync(kFullMask, all.top, stride),
                      __shfl_xor_sync(kFullMask, all.sum, stride)});
  }
  for (int c = lane; c < columns; c += kWarpSize) out[c] = expf(in[c] - all.top) / all.sum;
}

void solve(const float* scores, float* weights, int rows, int columns, cudaStream_t stream) {
  if (rows == 0) return;
  const int blocks = (rows * kWarpSize + kBlockSize - 1) / kBlockSize;
  softmax<<<blocks, kBlockSize, 0, stream>>>(scores, weights, rows, columns);
}
