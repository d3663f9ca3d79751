// The public functions that take a Batch: they check their arguments, and search a forest.
#include <cmath>

#include "chapters/02_octree/extras/radius.hpp"
#include "chapters/02_octree/support/arguments.hpp"
#include "common/base/text.hpp"
#include "common/harness/variant.hpp"

namespace kwb::octree {
namespace {

void require_batch(Batch batch, std::size_t samples, const std::string& name) {
  if (batch.samples > kMostSamples) {
    throw InputError("A batch of " + with_commas(batch.samples) + " clouds is more than " +
                     with_commas(kMostSamples) + ".");
  }
  if (batch.samples != samples) {
    throw InputError("There are " + with_commas(samples) + " clouds of points, but " +
                     with_commas(batch.samples) + " of " + name + ".");
  }
  require_count(batch.count, name);
  require_array(batch.points, samples * batch.count, name);
}

void require_k_nearest(Batch queries, std::size_t samples, int k, Answers answers) {
  if (k < 1 || k > kMostNeighbours) {
    throw InputError("k must be from 1 to " + std::to_string(kMostNeighbours) + ", not " +
                     std::to_string(k) + ".");
  }
  require_batch(queries, samples, "queries");
  require_array(answers.index, samples * queries.count, "indices");
  require_array(answers.dist2, samples * queries.count, "squared distances");
}

void require_within(Batch queries, std::size_t samples, Within within) {
  require_batch(queries, samples, "queries");
  if (!(within.radius >= 0)) throw InputError("The radius is negative or NaN.");
  if (within.max_neighbours < 1) {
    throw InputError("max_neighbours must be 1 or more, not " +
                     std::to_string(within.max_neighbours) + ".");
  }
}

std::any checked_forest(Batch clouds, Scratch& scratch, Stream stream) {
  require_batch(clouds, clouds.samples, "points");
  scratch.rewind();
  return build_forest(clouds, scratch, stream);
}

void build_and_list(Batch clouds, Batch queries, int k, float no_dist2, Answers answers,
                    Scratch& scratch, Stream stream) {
  require_k_nearest(queries, clouds.samples, k, answers);
  if (is_small_search(clouds, queries, k)) {
    require_batch(clouds, clouds.samples, "points");
    return find_k_nearest_in_small(clouds, queries, k, no_dist2, answers, stream);
  }
  find_k_nearest(checked_forest(clouds, scratch, stream), queries, k, no_dist2, answers, scratch,
                 stream);
}

}  // namespace

void k_nearest(Batch clouds, Batch queries, int k, Answers answers, Scratch& scratch,
               Stream stream) {
  build_and_list(clouds, queries, k, INFINITY, answers, scratch, stream);
}

void nearest_in_batch(Batch clouds, Batch queries, Answers answers, Scratch& scratch,
                      Stream stream) {
  build_and_list(clouds, queries, 1, NAN, answers, scratch, stream);
}

void radius_search_in_batch(Batch clouds, Batch queries, Within within, Hits& hits,
                            Scratch& scratch, Stream stream) {
  require_within(queries, clouds.samples, within);
  find_within(checked_forest(clouds, scratch, stream), queries, within, hits, scratch, stream);
}

Index::Index(Batch clouds, Stream stream)
    : samples_(clouds.samples), forest_(checked_forest(clouds, memory_, stream)) {}

void Index::nearest(Batch queries, Answers answers, Scratch& scratch, Stream stream) const {
  require_k_nearest(queries, samples_, 1, answers);
  scratch.rewind();
  if (samples_ != 1 || queries.lengths != nullptr) {
    return find_k_nearest(forest_, queries, 1, NAN, answers, scratch, stream);
  }
  // By name, since a step that a reader adds after this one may have another tree.
  find_operation<Operation>("warp_each")
      .query(as_curve_tree(forest_), {queries.points, queries.count}, answers, scratch, stream);
}

void Index::k_nearest(Batch queries, int k, Answers answers, Scratch& scratch,
                      Stream stream) const {
  require_k_nearest(queries, samples_, k, answers);
  scratch.rewind();
  find_k_nearest(forest_, queries, k, INFINITY, answers, scratch, stream);
}

void Index::radius_search(Batch queries, Within within, Hits& hits, Scratch& scratch,
                          Stream stream) const {
  require_within(queries, samples_, within);
  scratch.rewind();
  find_within(forest_, queries, within, hits, scratch, stream);
}

}  // namespace kwb::octree
