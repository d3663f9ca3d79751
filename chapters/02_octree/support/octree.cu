#include "chapters/02_octree/octree.hpp"

#include <string>

#include "chapters/02_octree/support/arguments.hpp"
#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/harness/variant.hpp"

namespace kwb::octree {
namespace {

void require_queries(Cloud queries, Answers answers) {
  require_array(queries.points, queries.count, "queries");
  require_array(answers.index, queries.count, "indices");
  require_array(answers.dist2, queries.count, "squared distances");
}

}  // namespace

void require_count(std::size_t count, std::string_view name) {
  if (count <= kMostPoints) return;
  throw InputError("There are " + with_commas(count) + " " + std::string(name) + "; the most is " +
                   with_commas(kMostPoints) + ".");
}

void Operation::run(Cloud cloud, Cloud queries, Answers answers, Scratch& scratch,
                    Stream stream) const {
  if (build_and_query != nullptr) {
    build_and_query(cloud, queries, answers, scratch, stream);
  } else {
    query(build(cloud, scratch, stream), queries, answers, scratch, stream);
  }
}

void nearest(Cloud cloud, Cloud queries, Answers answers, Scratch& scratch, Stream stream,
             std::string_view variant) {
  const Operation& operation = find_operation<Operation>(variant);
  require_array(cloud.points, cloud.count, "points");
  require_queries(queries, answers);
  scratch.rewind();
  operation.run(cloud, queries, answers, scratch, stream);
}

std::string_view approx_variant(std::string_view variant) {
  return find_operation<Operation>(variant).approx != nullptr ? variant : "shuffle";
}

void approx_nearest(Cloud cloud, Cloud queries, Answers answers, Scratch& scratch, Stream stream,
                    std::string_view variant) {
  const Operation& operation = find_operation<Operation>(approx_variant(variant));
  require_array(cloud.points, cloud.count, "points");
  require_queries(queries, answers);
  scratch.rewind();
  operation.approx(operation.build(cloud, scratch, stream), queries, answers, scratch, stream);
}

void radius_search(Cloud cloud, Cloud queries, float radius, Hits& hits, Scratch& scratch,
                   Stream stream) {
  radius_search_in_batch({cloud.points, cloud.count}, {queries.points, queries.count},
                         {.radius = radius}, hits, scratch, stream);
}

void radius_search_each(Cloud cloud, Cloud queries, const float* radii, Hits& hits,
                        Scratch& scratch, Stream stream) {
  require_array(radii, queries.count, "radii");
  radius_search_in_batch({cloud.points, cloud.count}, {queries.points, queries.count},
                         {.radii = radii}, hits, scratch, stream);
}

Searcher::Searcher(Cloud cloud, Stream stream, std::string_view variant)
    : operation_(&find_operation<Operation>(variant)) {
  require_array(cloud.points, cloud.count, "points");
  tree_ = operation_->build(cloud, memory_, stream);
}

void Searcher::nearest(Cloud queries, Answers answers, Scratch& scratch, Stream stream) const {
  require_queries(queries, answers);
  scratch.rewind();
  operation_->query(tree_, queries, answers, scratch, stream);
}

}  // namespace kwb::octree
