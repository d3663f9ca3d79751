// scores[i] is the mean squared distance from point i to the 3 nearest of points i - 4 to i + 4,
// itself left out. With fewer than 3 it is the mean over those there are, and with none it is 0.

#include <cfloat>

constexpr int kBlockSize = 128;
constexpr int kReach = 4;
constexpr int kNearest = 3;
constexpr int kTileSize = kBlockSize + 2 * kReach;

__device__ float distance2(float3 a, float3 b) {
  const float dx = a.x - b.x;
  const float dy = a.y - b.y;
  const float dz = a.z - b.z;
  return dx * dx + dy * dy + dz * dz;
}

// Keeps `best` in ascending order.
__device__ void insert(float (&best)[kNearest], float dist2) {
  for (float& kept : best) {
    const float larger = fmaxf(kept, dist2);
    kept = fminf(kept, dist2);
    dist2 = larger;
  }
}

__global__ void score_points(const float3* points, float* scores, int n) {
  __shared__ float3 tile[kTileSize];  // the block's points, and kReach more on each side
  const int first = blockIdx.x * kBlockSize;
  const int tile_start = first - kReach;
  const int i = first + threadIdx.x;
  if (i >= n) return;

  for (int slot = threadIdx.x; slot < kTileSize; slot += kBlockSize) {
    const int j = tile_start + slot;
    if (j >= 0 && j < n) tile[slot] = points[j];
  }
  __syncthreads();

  const float3 point = tile[i - tile_start];
  const int low = max(i - kReach, 0);
  const int high = min(i + kReach, n - 1);
  float best[kNearest] = {FLT_MAX, FLT_MAX, FLT_MAX};
  for (int j = low; j <= high; ++j) {
    if (j != i) insert(best, distance2(point, tile[j - tile_start]));
  }
  float mean = 0;
  for (const float dist2 : best) mean += dist2 / kNearest;
  scores[i] = mean;
}

void solve(const float3* points, float* scores, int n, cudaStream_t stream) {
  if (n == 0) return;
  score_points<<<(n + kBlockSize - 1) / kBlockSize, kBlockSize, 0, stream>>>(points, scores, n);
}
