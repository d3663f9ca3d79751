// Networks on point clouds take batches of a thousand points or two. Building their trees would
// take longer than trying every point, so this does that, in one launch.
#include "chapters/02_octree/extras/nearest_list.cuh"
#include "common/cuda/check.cuh"

namespace kwb::octree {
namespace {

constexpr int kSmallWarps = 8;
constexpr int kBlockQueries = 4 * kSmallWarps;
constexpr int kLanePoints = 32;  // whose distances a lane holds at once
constexpr int kRoundPoints = kLanePoints * kWarpSize;
static_assert(kMostForSmallCloud % kRoundPoints == 0);

// Each lane first offers the nearest of its points. That nearly completes the list, so few of the
// others are worth a look.
template <int kItems>
__device__ void offer_round(const float4* points, Point query, int k, bool is_first,
                            NearestList<kItems>& list) {
  const auto point_at = [&](int nth) { return points[nth * kWarpSize + lane_index()]; };
  const auto neighbour_at = [&](int nth) {
    const float4 point = point_at(nth);
    return point.x < kInfinity ? neighbour(dist2(position(point), query), input_index(point))
                               : nobody();
  };
  const auto offer = [&](Neighbour mine) {
    list.add(mine, __ballot_sync(kFullMask, mine < list.at(k - 1)));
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
  if (is_first) {
    list = NearestList<kItems>::of(neighbour_at(nearest));
  } else {
    offer(neighbour_at(nearest));
  }

  const float reach2 = dist2_of(list.at(k - 1));
  unsigned others = 0;
#pragma unroll
  for (int nth = 0; nth < kLanePoints; ++nth) others |= distances[nth] <= reach2 ? 1U << nth : 0;
  others &= ~(1U << nearest);
  for (; __any_sync(kFullMask, others != 0); others &= others - 1) {
    offer(others != 0 ? neighbour_at(__ffs(static_cast<int>(others)) - 1) : nobody());
  }
}

template <int kItems>
__global__ void try_every_point(CloudBatch clouds, CloudBatch queries, int k, float no_dist2,
                                Answers answers) {
  __shared__ float4 staged[kMostForSmallCloud];
  const int sample_blocks = ceil_div(queries.count, kBlockQueries);
  const int sample = static_cast<int>(blockIdx.x) / sample_blocks;
  const int first = static_cast<int>(blockIdx.x) % sample_blocks * kBlockQueries;
  const int padded = ceil_div(clouds.count, kRoundPoints) * kRoundPoints;
  for (int index = static_cast<int>(threadIdx.x); index < padded;
       index += kSmallWarps * kWarpSize) {
    staged[index] = index < clouds.count ? clouds.at(sample, index) : with_index(nowhere(), 0);
  }
  __syncthreads();  // the cloud is staged

  const int end = min(first + kBlockQueries, queries.count);
  for (int place = first + warp_index(); place < end; place += kSmallWarps) {
    const Point query = position(queries.at(sample, place));
    auto list = NearestList<kItems>::empty();
    for (int done = 0; done < padded && is_finite(query); done += kRoundPoints) {
      offer_round(staged + done, query, k, done == 0, list);
    }
    list.write(answers, sample * queries.count + place, k, no_dist2);
  }
}

}  // namespace

void find_k_nearest_in_small(Batch clouds, Batch queries, int k, float no_dist2, Answers answers,
                             Stream stream) {
  const auto blocks =
      static_cast<unsigned>(queries.samples * ceil_div(queries.count, kBlockQueries));
  if (blocks == 0) return;
  const auto kernel =
      k <= kWarpSize ? try_every_point<1> : try_every_point<kMostNeighbours / kWarpSize>;
  kernel<<<blocks, kSmallWarps * kWarpSize, 0, stream>>>(batch_view(clouds), batch_view(queries), k,
                                                         no_dist2, answers);
  KWB_CHECK_LAUNCH();
}

}  // namespace kwb::octree
