// A shuffle both moves a value and makes the lanes meet, so nothing is left to race.

constexpr int kWarpSize = 32;
constexpr unsigned kFullMask = 0xffffffff;
constexpr int kWarps = 2;
constexpr int kBlockSize = kWarps * kWarpSize;

struct Request {
  float3 query;
  int2 leaf;
};

struct Candidate {
  float dist2;
  int index;
};

__device__ float distance2(float3 a, float3 b) {
  const float dx = a.x - b.x;
  const float dy = a.y - b.y;
  const float dz = a.z - b.z;
  return dx * dx + dy * dy + dz * dz;
}

__device__ bool is_nearer(Candidate a, Candidate b) {
  return a.dist2 < b.dist2 || (a.dist2 == b.dist2 && a.index < b.index);
}

// The request of lane `owner`, in every lane.
__device__ Request broadcast(Request mine, int owner) {
  const auto from_owner = [owner](auto value) { return __shfl_sync(kFullMask, value, owner); };
  return {{from_owner(mine.query.x), from_owner(mine.query.y), from_owner(mine.query.z)},
          {from_owner(mine.leaf.x), from_owner(mine.leaf.y)}};
}

// The index of the nearest of the warp's 32 candidates, in every lane.
__device__ int warp_nearest(Candidate mine) {
  for (int stride = kWarpSize / 2; stride > 0; stride /= 2) {
    const Candidate other{__shfl_xor_sync(kFullMask, mine.dist2, stride),
                          __shfl_xor_sync(kFullMask, mine.index, stride)};
    if (is_nearer(other, mine)) mine = other;
  }
  return mine.index;
}

__global__ void scan_leaves(const float3* points, const float3* queries, const int2* leaves,
                            int* nearest, int n) {
  const int i = blockIdx.x * kBlockSize + threadIdx.x;
  const int lane = threadIdx.x % kWarpSize;
  // A lane without a query stays, to help with the others.
  const Request mine = i < n ? Request{queries[i], leaves[i]} : Request{};
  const int owners = min(kWarpSize, n - (i - lane));
  int answer = 0;
  for (int owner = 0; owner < owners; ++owner) {
    const Request request = broadcast(mine, owner);
    Candidate best{INFINITY, -1};
    for (int j = request.leaf.x + lane; j < request.leaf.y; j += kWarpSize) {
      const Candidate candidate{distance2(request.query, points[j]), j};
      if (is_nearer(candidate, best)) best = candidate;
    }
    const int winner = warp_nearest(best);
    if (lane == owner) answer = winner;
  }
  if (i < n) nearest[i] = answer;
}

void solve(const float3* points, const float3* queries, const int2* leaves, int* nearest, int n,
           cudaStream_t stream) {
  if (n == 0) return;
  const int blocks = (n + kBlockSize - 1) / kBlockSize;
  scan_leaves<<<blocks, kBlockSize, 0, stream>>>(points, queries, leaves, nearest, n);
}
