// The order in which atomics add changes from run to run, and with it a sum's last bits. This
// variant turns the scatter around: it sorts the points by cell, and lets each cell sum
// its own points. There are no atomics and nothing to clear, and the bits are the same every time.
// The price is the sort, and its memory.
//
// The file's name has no `side_`, so that the library and the Python package have it too.
#include "chapters/03_pooling/extras/cell_index.cuh"
#include "chapters/03_pooling/kernels/vectors.cuh"

namespace kwb::pooling {
namespace {

constexpr int kWarps = 4;
constexpr int kInFlight = 8;  // rows whose loads a warp has asked for at once

// A warp owns a cell. Its lanes look up 32 points at once, and then each adds one vector of them
// all, in their order. A lane with nothing to do repeats the last point or vector, because a branch
// around a load would make the next one wait.
template <class Vector, class Features>
__global__ void gather(CellIndex index, Features features, Rows<float> pooled) {
  const int cell = static_cast<int>(blockIdx.x) * kWarps + warp_index();
  if (cell >= index.cells) return;
  const int begin = index.starts[cell];
  const int end = index.starts[cell + 1];
  const int vectors = pooled.channels / kWidth<Vector>;

  for (int done = 0; done < vectors; done += kWarpSize) {
    const int vector = min(done + lane_index(), vectors - 1);
    Vector sum{};
    for (int first = begin; first < end; first += kWarpSize) {
      const int my_point = index.points[min(first + lane_index(), end - 1)];
      const float my_weight = features.weight(my_point);
      const int my_row = features.row_of(my_point);
      const int count = min(end - first, kWarpSize);
#pragma unroll 1
      for (int owner = 0; owner < count; owner += kInFlight) {
        Vector values[kInFlight];
#pragma unroll
        for (int nth = 0; nth < kInFlight; ++nth) {
          values[nth] =
              load<Vector>(features.rows()[__shfl_sync(kFullMask, my_row, owner + nth)], vector);
        }
#pragma unroll
        for (int nth = 0; nth < kInFlight; ++nth) {
          const float weight = __shfl_sync(kFullMask, my_weight, owner + nth);
          if (owner + nth < count) sum = add_scaled(sum, weight, values[nth]);
        }
      }
    }
    if (done + lane_index() < vectors) as_vectors<Vector>(pooled[cell])[vector] = sum;
  }
}

void pool(const Input& input, float* pooled, Scratch& scratch, Stream stream) {
  gather_cells(input, index_cells(input, scratch, stream), pooled, stream);
}

KWB_VARIANT(Operation,
            {.name = "sorted_gather",
             .idea = "Sort the points by cell and gather: no atomics, the same bits every time."},
            {.pool = pool, .takes_16_bits = true});

}  // namespace

void gather_cells(const Input& input, const CellIndex& index, float* pooled, Stream stream) {
  const Rows<float> sums{pooled, input.shape.channels};
  with_any_precision(input, pooled, [&]<class Vector>(auto features, Vector) {
    const int blocks = ceil_div(index.cells, kWarps);
    gather<Vector><<<blocks, kWarps * kWarpSize, 0, stream>>>(index, features, sums);
  });
  KWB_CHECK_LAUNCH();
}

}  // namespace kwb::pooling
