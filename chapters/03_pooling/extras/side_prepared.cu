// sorted_gather for a camera rig that never moves. Its index is built beforehand, as the peers'
// are, and is timed as the stage `index`.
#include "chapters/03_pooling/extras/cell_index.cuh"

namespace kwb::pooling {
namespace {

std::function<void()> plan(const Input& input, float* pooled, Scratch& scratch, Stream stream) {
  const auto cells = static_cast<int>(cell_count(input.shape, input.grid));
  const CellIndex index{scratch.take<int>(cells + 1), scratch.take<int>(point_count(input.shape)),
                        cells};
  fill_index(input, index, scratch, stream);
  return [=] { pool_prepared(input, index, pooled, stream); };
}

KWB_VARIANT(Operation, {.name = "prepared", .idea = "The sorted gather, with its index ready."},
            {.plan = plan, .takes_16_bits = true});

}  // namespace
}  // namespace kwb::pooling
