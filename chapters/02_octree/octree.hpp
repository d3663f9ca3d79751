// Searches of one cloud for the points of another.
//
// Every pointer is to device memory. A point or query with a NaN or infinite coordinate is nobody's
// neighbour. The functions throw the errors of common/base/error.hpp.
#pragma once

#include <any>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "common/base/point.hpp"
#include "common/cuda/buffer.hpp"
#include "common/cuda/scratch.hpp"

namespace kwb::octree {

// The most points, and the most queries: an `int` must be able to count both together.
inline constexpr std::size_t kMostPoints = 1'000'000'000;

struct Cloud {
  const Point* points = nullptr;
  std::size_t count = 0;
};

// For each query, a row of the cloud and the squared distance to it; -1 and NaN where there is
// none. Distances are compared as floats, and any of the points that tie may be the answer.
struct Answers {
  int* index = nullptr;
  float* dist2 = nullptr;
};

// The points within the radius of query q are index[offsets[q], offsets[q + 1]), ascending.
// A search resizes both buffers, and so allocates nothing when they are reused and large enough.
struct Hits {
  DeviceBuffer<std::int64_t> offsets;
  DeviceBuffer<int> index;
};

// The nearest point of `cloud` for each query. The work is queued on `stream`.
void nearest(Cloud cloud, Cloud queries, Answers answers, Scratch& scratch, Stream stream = nullptr,
             std::string_view variant = "best");

// The nearest point of one leaf of the octree: the leaf reached by stepping into the nearest child
// at each level. "baseline" scans it through `volatile` memory, all other variants with shuffles.
void approx_nearest(Cloud cloud, Cloud queries, Answers answers, Scratch& scratch,
                    Stream stream = nullptr, std::string_view variant = "best");

// All points within `radius` of each query, or within radii[q] of query q. The ends are included,
// as double precision decides. A negative or NaN radius is an InputError, which leaves `hits` as it
// was; a result that does not fit is OutOfMemory, which leaves it empty. These two wait for
// `stream` once, to learn the size of the result.
void radius_search(Cloud cloud, Cloud queries, float radius, Hits& hits, Scratch& scratch,
                   Stream stream = nullptr);
void radius_search_each(Cloud cloud, Cloud queries, const float* radii, Hits& hits,
                        Scratch& scratch, Stream stream = nullptr);

// What a variant provides. The tree is of a type of its own choosing, and lies in the scratch.
struct Operation {
  using Search = void(const std::any& tree, Cloud queries, Answers, Scratch&, Stream);

  std::any (*build)(Cloud, Scratch&, Stream) = nullptr;
  Search* query = nullptr;
  Search* approx = nullptr;  // only "baseline" and "shuffle" have one
  // Only where doing both at once is faster than `build` and then `query`.
  void (*build_and_query)(Cloud, Cloud queries, Answers, Scratch&, Stream) = nullptr;

  // The exact search, with no checks and no rewind.
  void run(Cloud cloud, Cloud queries, Answers answers, Scratch& scratch, Stream stream) const;
};

// A tree that is built once and searched many times, as in scan matching. It keeps its own copy of
// the points. Search on the stream that built it, or wait for that stream first.
class Searcher {
 public:
  explicit Searcher(Cloud cloud, Stream stream = nullptr, std::string_view variant = "best");

  // Several threads may call this at once, each with its own scratch.
  void nearest(Cloud queries, Answers answers, Scratch& scratch, Stream stream = nullptr) const;

 private:
  const Operation* operation_;
  Scratch memory_;
  std::any tree_;
};

// Throws InputError if `count` is above kMostPoints. `name` is "points" or "queries".
void require_count(std::size_t count, std::string_view name);

// The variant whose leaf scan the approximate search uses when `variant` is asked for.
std::string_view approx_variant(std::string_view variant);

}  // namespace kwb::octree
