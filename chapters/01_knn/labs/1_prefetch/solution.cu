// The block loads each point once, and all its threads read it from shared memory. Threads without
// a query stay, because they load their share of each tile.

constexpr int kBlockSize = 128;

__device__ float distance2(float3 a, float3 b) {
  const float dx = a.x - b.x;
  const float dy = a.y - b.y;
  const float dz = a.z - b.z;
  return dx * dx + dy * dy + dz * dz;
}

__global__ void nearest(const float3* queries, const float3* points, float* dist2, int m, int n) {
  const int i = blockIdx.x * kBlockSize + threadIdx.x;
  __shared__ float3 tile[kBlockSize];
  const int slot = threadIdx.x;
  const float3 query = queries[min(i, m - 1)];
  float best = INFINITY;
  for (int start = 0; start < n; start += kBlockSize) {
    const int count = min(kBlockSize, n - start);
    if (slot < count) tile[slot] = points[start + slot];
    __syncthreads();  // the tile is full before anyone reads it
    for (int j = 0; j < count; ++j) best = fminf(best, distance2(query, tile[j]));
    __syncthreads();  // everyone has read it before it is overwritten
  }
  if (i < m) dist2[i] = best;
}

void solve(const float3* queries, const float3* points, float* dist2, int m, int n,
           cudaStream_t stream) {
  if (m == 0) return;
  const int blocks = (m + kBlockSize - 1) / kBlockSize;
  nearest<<<blocks, kBlockSize, 0, stream>>>(queries, points, dist2, m, n);
}
