// dist2[i] is the squared distance from queries[i] to the nearest of the n points.

constexpr int kBlockSize = 128;

__device__ float distance2(float3 a, float3 b) {
  const float dx = a.x - b.x;
  const float dy = a.y - b.y;
  const float dz = a.z - b.z;
  return dx * dx + dy * dy + dz * dz;
}

__global__ void nearest(const float3* queries, const float3* points, float* dist2, int m, int n) {
  const int i = blockIdx.x * kBlockSize + threadIdx.x;
  if (i >= m) return;
  const float3 query = queries[i];
  float best = INFINITY;
  // TODO: read the points from a tile in shared memory.
  for (int j = 0; j < n; ++j) best = fminf(best, distance2(query, points[j]));
  dist2[i] = best;
}

void solve(const float3* queries, const float3* points, float* dist2, int m, int n,
           cudaStream_t stream) {
  if (m == 0) return;
  const int blocks = (m + kBlockSize - 1) / kBlockSize;
  nearest<<<blocks, kBlockSize, 0, stream>>>(queries, points, dist2, m, n);
}
