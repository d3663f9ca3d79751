// Two tiles in turn need one barrier a tile: a thread can fill one only after the barrier that
// every thread reaches once it has finished reading that one.

constexpr int kBlockSize = 128;

__device__ float distance2(float3 a, float3 b) {
  const float dx = a.x - b.x;
  const float dy = a.y - b.y;
  const float dz = a.z - b.z;
  return dx * dx + dy * dy + dz * dz;
}

__global__ void nearest(const float3* queries, const float3* points, float* dist2, int m, int n) {
  const int i = blockIdx.x * kBlockSize + threadIdx.x;
  __shared__ float3 tiles[2][kBlockSize];
  const int slot = threadIdx.x;
  const float3 query = queries[min(i, m - 1)];
  float best = INFINITY;
  for (int start = 0; start < n; start += kBlockSize) {
    float3* const tile = tiles[start / kBlockSize % 2];
    const int count = min(kBlockSize, n - start);
    if (slot < count) tile[slot] = points[start + slot];
    __syncthreads();
    for (int j = 0; j < count; ++j) best = fminf(best, distance2(query, tile[j]));
  }
  if (i < m) dist2[i] = best;
}

void solve(const float3* queries, const float3* points, float* dist2, int m, int n,
           cudaStream_t stream) {
  if (m == 0) return;
  const int blocks = (m + kBlockSize - 1) / kBlockSize;
  nearest<<<blocks, kBlockSize, 0, stream>>>(queries, points, dist2, m, n);
}
