// Threads past the end load their slots before they leave: the tile is shifted by kReach, so those
// slots hold the scan's last points. And the mean takes only the neighbours that were found.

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

  for (int slot = threadIdx.x; slot < kTileSize; slot += kBlockSize) {
    const int j = tile_start + slot;
    if (j >= 0 && j < n) tile[slot] = points[j];
  }
  __syncthreads();
  if (i >= n) return;

  const float3 point = tile[i - tile_start];
  const int low = max(i - kReach, 0);
  const int high = min(i + kReach, n - 1);
  float best[kNearest] = {FLT_MAX, FLT_MAX, FLT_MAX};
  for (int j = low; j <= high; ++j) {
    if (j != i) insert(best, distance2(point, tile[j - tile_start]));
  }
  const int found = min(high - low, kNearest);
  float sum = 0;
  for (int k = 0; k < kNearest; ++k) sum += k < found ? best[k] : 0;
  scores[i] = sum / max(found, 1);
}

void solve(const float3* points, float* scores, int n, cudaStream_t stream) {
  if (n == 0) return;
  score_points<<<(n + kBlockSize - 1) / kBlockSize, kBlockSize, 0, stream>>>(points, scores, n);
}
