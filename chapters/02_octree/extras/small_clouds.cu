// Networks on point clouds take batches of about a thousand points each. Building their trees would
// take longer than trying every point, so this does that, in one launch.
#include "chapters/02_octree/extras/nearest_list.cuh"
#include "common/cuda/check.cuh"

namespace kwb::octree {
namespace {

constexpr int kSmallWarps = 8;
constexpr int kBlockQueries = 4 * kSmallWarps;
constexpr int kLanePoints = 32;  // whose distances a lane holds, with a bit of a word for each
constexpr int kSmallCloud = kLanePoints * kWarpSize;

// Each lane first brings the nearest of its points. That nearly completes the list, so few of the
// others are worth a look.
__device__ NearestList<1> nearest_of(const float4* points, Point query, int k) {
  const auto point_at = [&](int nth) { return points[nth * kWarpSize + lane_index()]; };
  const auto neighbour_at = [&](int nth) {
    const float4 point = point_at(nth);
    return point.x < kInfinity ? neighbour(dist2(position(point), query), input_index(point))
                               : nobody();
  };

  float distances[kLanePoints];
  float least = kInfinity;
  int nearest = 0;
#pragma unroll
  for (int nth = 0; nth < kLanePoints; ++nth) {
    distances[nth] = dist2(position(point_at(nth)), query);
    nearest = distances[nth] < least ? nth : nearest;
    least = fminf(least, distances[nth]);
  }
  auto list = NearestList<1>::of(neighbour_at(nearest));

  const float reach2 = dist2_of(list.at(k - 1));
  unsigned others = 0;
#pragma unroll
  for (int nth = 0; nth < kLanePoints; ++nth) others |= distances[nth] <= reach2 ? 1U << nth : 0;
  others &= ~(1U << nearest);
  for (; __any_sync(kFullMask, others != 0); others &= others - 1) {
    const Neighbour mine =
        others != 0 ? neighbour_at(__ffs(static_cast<int>(others)) - 1) : nobody();
    list.add(mine, __ballot_sync(kFullMask, mine < list.at(k - 1)));
  }
  return list;
}

__global__ void try_every_point(CloudBatch clouds, CloudBatch queries, int k, float no_dist2,
                                Answers answers) {
  __shared__ float4 staged[kSmallCloud];
  const int sample_blocks = ceil_div(queries.count, kBlockQueries);
  const int sample = static_cast<int>(blockIdx.x) / sample_blocks;
  const int first = static_cast<int>(blockIdx.x) % sample_blocks * kBlockQueries;
  for (int index = static_cast<int>(threadIdx.x); index < kSmallCloud;
       index += kSmallWarps * kWarpSize) {
    staged[index] = index < clouds.count ? clouds.at(sample, index) : with_index(nowhere(), 0);
  }
  __syncthreads();  // the cloud is staged

  const int end = min(first + kBlockQueries, queries.count);
  for (int place = first + warp_index(); place < end; place += kSmallWarps) {
    const Point query = position(queries.at(sample, place));
    const auto list = is_finite(query) ? nearest_of(staged, query, k) : NearestList<1>::empty();
    list.write(answers, sample * queries.count + place, k, no_dist2);
  }
}

}  // namespace

bool is_small_search(Batch clouds, Batch queries, int k) {
  constexpr std::size_t kMostQueries = 1 << 17;  // more of them pay for the trees
  return clouds.count <= kSmallCloud && k <= kWarpSize &&
         queries.samples * queries.count <= kMostQueries;
}

void find_k_nearest_in_small(Batch clouds, Batch queries, int k, float no_dist2, Answers answers,
                             Stream stream) {
  const auto blocks =
      static_cast<unsigned>(queries.samples * ceil_div(queries.count, kBlockQueries));
  if (blocks == 0) return;
  try_every_point<<<blocks, kSmallWarps * kWarpSize, 0, stream>>>(
      batch_view(clouds), batch_view(queries), k, no_dist2, answers);
  KWB_CHECK_LAUNCH();
}

}  // namespace kwb::octree
