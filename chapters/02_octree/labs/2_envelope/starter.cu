// lows[b] and highs[b] are the least and the greatest of samples 128 * b to 128 * b + 127, or of
// as many of them as there are.

#include <cfloat>

constexpr int kWarpSize = 32;
constexpr unsigned kFullMask = 0xffffffff;
constexpr int kBucketSize = 128;
constexpr int kWarps = 4;

__global__ void envelope(const float* samples, float* lows, float* highs, int n) {
  const int lane = threadIdx.x % kWarpSize;
  const int bucket = blockIdx.x * kWarps + threadIdx.x / kWarpSize;
  const int begin = bucket * kBucketSize;
  const int end = min(begin + kBucketSize, n);
  if (begin + lane >= n) return;

  float low = FLT_MAX;
  float high = FLT_MIN;
  for (int i = begin + lane; i < end; i += kWarpSize) {
    const float sample = samples[i];
    low = fminf(low, sample);
    high = fmaxf(high, sample);
  }
  for (int stride = kWarpSize / 2; stride > 0; stride /= 2) {
    low = fminf(low, __shfl_xor_sync(kFullMask, low, stride));
    high = fmaxf(high, __shfl_xor_sync(kFullMask, high, stride));
  }
  if (lane == 0) {
    lows[bucket] = low;
    highs[bucket] = high;
  }
}

void solve(const float* samples, float* lows, float* highs, int n, cudaStream_t stream) {
  if (n == 0) return;
  const int buckets = (n + kBucketSize - 1) / kBucketSize;
  const int blocks = (buckets + kWarps - 1) / kWarps;
  envelope<<<blocks, kWarps * kWarpSize, 0, stream>>>(samples, lows, highs, n);
}
