// The fast spatial sort: along the curve of fitted_curve.cuh.
#pragma once

#include <cstdint>

#include "common/spatial/sorted_cloud.cuh"

namespace kwb {

struct FittedCurve;

struct CurveOrder {
  SortedCloud points;
  SortedCloud queries;
  // Keys on one scale for both clouds, ascending in each. A query's has `query_bit` set too.
  const std::uint32_t* point_keys = nullptr;
  const std::uint32_t* query_keys = nullptr;
  std::uint32_t query_bit = 0;
  const FittedCurve* curve = nullptr;
  int fine_bits = 0;  // see short_key()
};

// Sorts `points` and, in the same launches and along the same curve, `queries`, which may be empty.
// The order of points with equal keys can differ from run to run.
CurveOrder sort_along_curve(CloudView points, CloudView queries, Scratch& scratch, Stream stream);

// `order` with other queries, sorted along its curve. The points are not touched.
CurveOrder sort_queries(const CurveOrder& order, CloudView queries, Scratch& scratch,
                        Stream stream);

// Clouds as an array [samples, count]. With `lengths`, cloud s is the first lengths[s] of its row.
struct CloudBatch {
  const Point* points = nullptr;
  int count = 0;
  int samples = 1;
  const int* lengths = nullptr;

  // As a SortedCloud holds it.
  __device__ float4 at(int sample, int index) const {
    const bool exists = lengths == nullptr || index < lengths[sample];
    return with_index(exists ? points[sample * count + index] : nowhere(), index);
  }
};

// Sorts each cloud within its own row, all in the same launches. The result's `points` are all the
// rows, of which there must be some.
CurveOrder sort_batch(CloudBatch clouds, const FittedCurve* curve, Scratch& scratch, Stream stream);

}  // namespace kwb
