// The chapter's functions, for kernel_workbook/kernels/octree_operators.py.
#include "common/python/native/binding.hpp"

#include "chapters/02_octree/octree.hpp"

namespace kwb::octree::binding {
namespace {

using namespace python;

using Clouds = std::pair<Array, std::optional<Array>>;  // [N, 3] or [B, N, 3], and the lengths

Batch batch_of(Call& call, const Clouds& clouds) {
  const auto& [points, lengths] = clouds;
  const std::size_t samples = points.ndim() == 3 ? points.shape(0) : 1;
  return {call.input<Point>(points), points.shape(points.ndim() - 2), samples,
          lengths ? call.converted<int>(*lengths, samples) : nullptr};
}

struct Trees {
  std::unique_ptr<Index> index;
  int device;
};

// It waits for them, so that any stream may search them.
Trees build_trees(Target target, const Clouds& clouds) {
  Call call(target);
  Trees trees{std::make_unique<Index>(batch_of(call, clouds), call.stream), call.device()};
  synchronize(call.stream);
  return trees;
}

// A graph may outlive the trees, so it builds its own.
bool can_search(const Trees* trees, const Call& call) {
  return trees != nullptr && trees->device == call.device() && !call.is_captured();
}

void copy_clouds(Target target, const Clouds& clouds, const Array& points, const Array& lengths) {
  Call call(target);
  queue_copy(call.output<void>(points), call.input<void>(clouds.first), points.nbytes(),
             call.stream);
  if (clouds.second) call.convert_into(call.output<int>(lengths), *clouds.second, lengths.size());
  call.finish();
}

void nearest(Target target, const Trees* trees, const Clouds& clouds, const Clouds& queries,
             const Array& index, const Array& dist2, bool approx, Name variant) {
  Call call(target);
  const Batch asked = batch_of(call, queries);
  const Answers answers{call.output<int>(index), call.output<float>(dist2)};
  if (can_search(trees, call)) {
    trees->index->nearest(asked, answers, call.scratch(), call.stream);
  } else if (const Batch batch = batch_of(call, clouds); clouds.first.ndim() == 3) {
    nearest_in_batch(batch, asked, answers, call.scratch(), call.stream);
  } else {
    const auto search = approx ? approx_nearest : octree::nearest;
    search({batch.points, batch.count}, {asked.points, asked.count}, answers, call.scratch(),
           call.stream, variant);
  }
  call.finish();
}

void k_nearest(Target target, const Trees* trees, const Clouds& clouds, const Clouds& queries,
               int k, const Array& index, const Array& dist2) {
  Call call(target);
  const Batch asked = batch_of(call, queries);
  const Answers answers{call.output<int>(index), call.output<float>(dist2)};
  if (can_search(trees, call)) {
    trees->index->k_nearest(asked, k, answers, call.scratch(), call.stream);
  } else {
    octree::k_nearest(batch_of(call, clouds), asked, k, answers, call.scratch(), call.stream);
  }
  call.finish();
}

void radius_search(Target target, const Trees* trees, const Clouds& clouds, const Clouds& queries,
                   float radius, const Array& radii, int max_neighbours, const Array& offsets,
                   const nb::callable& index) {
  Call call(target);
  Hits& hits = call.scratch().kept<Hits>();
  const Batch asked = batch_of(call, queries);
  const Within within{radius, call.converted<float>(radii, offsets.size() - 1), max_neighbours};
  if (can_search(trees, call)) {
    trees->index->radius_search(asked, within, hits, call.scratch(), call.stream);
  } else {
    radius_search_in_batch(batch_of(call, clouds), asked, within, hits, call.scratch(),
                           call.stream);
  }
  call.deliver(hits.offsets, offsets.data());
  call.deliver(hits.index, index);
  call.finish();
}

void define(nb::module_& module) {
  const nb::class_<Trees> trees(module, "Trees");
  module.def("build_trees", build_trees);
  module.def("copy_clouds", copy_clouds);
  module.def("nearest", nearest, kAny, kOptional, kAny, kAny, kAny, kAny, kAny, kAny);
  module.def("k_nearest", k_nearest, kAny, kOptional, kAny, kAny, kAny, kAny, kAny);
  module.def("radius_search", radius_search, kAny, kOptional, kAny, kAny, kAny, kOptional, kAny,
             kAny, kAny);
}

const Binding kBinding("octree", variants<Operation>(), define);

}  // namespace
}  // namespace kwb::octree::binding
