// Searches of one cloud for the points of another.
//
// Every pointer is to device memory. A point or query with a NaN or infinite coordinate is nobody's
// neighbour. The functions throw the errors of common/base/error.hpp.
#pragma once

#include <any>
#include <cstddef>
#include <cstdint>
#include <limits>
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

// A radius r reaches to r * (1 + kRadiusMargin) + kRadiusFloor, ends included, as double precision
// decides. That is more than floats can lose in a squared distance and its root, so a radius of
// sqrt(dist2) finds the point that dist2 was reported for.
inline constexpr double kRadiusMargin = 0x1p-21;
inline constexpr double kRadiusFloor = 0x1p-74;

// All points within `radius` of each query, or within radii[q] of query q. A finite query's
// negative or NaN radius is an InputError, which leaves `hits` as it was; a result that does not
// fit is OutOfMemory, which leaves it empty. These two wait for `stream` once, to learn the size of
// the result.
void radius_search(Cloud cloud, Cloud queries, float radius, Hits& hits, Scratch& scratch,
                   Stream stream = nullptr);
void radius_search_each(Cloud cloud, Cloud queries, const float* radii, Hits& hits,
                        Scratch& scratch, Stream stream = nullptr);

// `samples` clouds, as an array [samples, count]. Cloud s is the first lengths[s] points of its
// row, or without `lengths` all of them; a length outside [0, count] counts as the nearer end. The
// searches below take as many clouds of queries as of points, and search cloud s for the queries of
// cloud s. An index counts within its cloud, and a query beyond its length finds nothing.
struct Batch {
  const Point* points = nullptr;
  std::size_t count = 0;
  std::size_t samples = 1;
  const int* lengths = nullptr;
};

inline constexpr std::size_t kMostSamples = 1 << 20;
inline constexpr int kMostNeighbours = 64;

// The k nearest points for each query, as [samples, queries, k]: by their dist2, and then by index.
// Where a query has fewer, the rest are -1 and infinity. k is from 1 to kMostNeighbours.
void k_nearest(Batch clouds, Batch queries, int k, Answers answers, Scratch& scratch,
               Stream stream = nullptr);

// nearest() for each sample, as [samples, queries].
void nearest_in_batch(Batch clouds, Batch queries, Answers answers, Scratch& scratch,
                      Stream stream = nullptr);

struct Within {
  float radius = 0;
  const float* radii = nullptr;  // [samples, queries], in place of `radius`
  // A query with more hits keeps this many, the first in the order of k_nearest(). At least 1.
  int max_neighbours = std::numeric_limits<int>::max();
};

// radius_search() for each sample. The offsets count through the queries of all samples.
void radius_search_in_batch(Batch clouds, Batch queries, Within within, Hits& hits,
                            Scratch& scratch, Stream stream = nullptr);

// Those three searches, in trees that are built once. It keeps its own copy of the points. Search
// on the stream that built it, or wait for that stream first. Several threads may search at once,
// each with its own scratch.
class Index {
 public:
  explicit Index(Batch clouds, Stream stream = nullptr);

  void nearest(Batch queries, Answers answers, Scratch& scratch, Stream stream = nullptr) const;
  void k_nearest(Batch queries, int k, Answers answers, Scratch& scratch,
                 Stream stream = nullptr) const;
  void radius_search(Batch queries, Within within, Hits& hits, Scratch& scratch,
                     Stream stream = nullptr) const;

 private:
  std::size_t samples_;
  Scratch memory_;
  std::any forest_;
};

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

// Like Index, for the nearest point in one cloud, with a choice of variant.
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
