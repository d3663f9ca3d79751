// In no_reply the stored features, which are read once, push the grid out of the L2 cache while it
// is still being added to. Here their loads tell the cache to evict them first.
#include "chapters/03_pooling/kernels/schedule.cuh"
#include "chapters/03_pooling/kernels/streaming.cuh"

namespace kwb::pooling {
namespace {

template <class Vector, class Features>
__global__ void __launch_bounds__(kTileThreads, kTilesPerMultiprocessor<Vector>)
    sum_tiles(Points points, Features features, Tiling tiling, Schedule schedule,
              Rows<float> pooled) {
  __shared__ Strips strips;

  // CUDA does not promise to start blocks in the order of blockIdx. By ticket, a tile waits only
  // for blocks that are already running and that wait for nothing, so there is no deadlock.
  __shared__ int ticket;
  if (threadIdx.x == 0) ticket = atomicAdd(schedule.next_ticket, 1);
  __syncthreads();  // all threads read the ticket
  const int sample_items = schedule.sample_pieces + tiling.sample_tiles;
  const int sample = ticket / sample_items;
  const int item = ticket % sample_items;
  if (item < schedule.sample_pieces) {
    clear_piece<Vector>(schedule, sample, item, pooled.values);
    return;
  }
  const int tile = item - schedule.sample_pieces;

  // First mapping: a thread for each strip.
  stage_strips(tiling, sample, tile, points, features, strips);
  if (threadIdx.x == kTileThreads - 1) wait_until_cleared(schedule, sample);

  // Second mapping: a thread for each vector of each walk.
  const auto thread = static_cast<int>(threadIdx.x);
  const int slot = thread / tiling.walk_threads;
  const int vector = tile % tiling.parts * tiling.walk_threads + thread % tiling.walk_threads;
  const Walk walk = vector < tiling.vectors ? tiling.walk(sample, tile, slot) : Walk{};
  const auto stride = static_cast<std::ptrdiff_t>(tiling.shape.columns) * pooled.channels;
  const auto read = [](const auto* address) {
    return Features::kFused ? *address : read_once(address);
  };
  HeldRows<Vector> held;
  if constexpr (Features::kFused) {
    held.load(features.row(walk.first_point), stride, vector, (1U << walk.rows) - 1, read);
  }
  __syncthreads();  // a thread reads strips that others staged, and adds to a cleared grid

  for (int depth = 0; depth < walk.depths; ++depth) {
    const int strip = depth * tiling.tile_walks + slot;
    const Runs runs = strips.runs[strip];
    if constexpr (!Features::kFused) {
      const int top = walk.first_point + depth * tiling.depth_stride();
      held.load(features.row(top), stride, vector, runs.kept, read);
    }
    runs.for_each<Vector>([&](int first_row, unsigned rows) {
      const int cell = strips.cells[first_row][strip];
      const Vector sum = held.template sum_of<Features>(rows, strips, strip);
      add_and_forget(as_vectors<Vector>(pooled[cell]) + vector, sum);
    });
  }
}

void pool(const Input& input, float* pooled, Scratch& scratch, Stream stream) {
  const Points points = points_of(input);
  const Rows<float> sums{pooled, input.shape.channels};
  const Schedule schedule = make_schedule(input, scratch, stream);
  // f16 input comes to this step, whichever variant was asked for.
  with_any_precision(input, pooled, [&]<class Vector>(auto features, Vector) {
    const Tiling tiling = make_tiling(input, sums.channels / kWidth<Vector>);
    const std::size_t batch = input.shape.batch;
    const int blocks = block_count(batch * schedule.sample_pieces + batch * tiling.sample_tiles);
    sum_tiles<Vector>
        <<<blocks, kTileThreads, 0, stream>>>(points, features, tiling, schedule, sums);
  });
  KWB_CHECK_LAUNCH();
}

KWB_VARIANT(Operation,
            {.name = "cached_runs",
             .idea = "Let the cache evict the features first, so that the grid stays in L2."},
            {pool});

}  // namespace
}  // namespace kwb::pooling
