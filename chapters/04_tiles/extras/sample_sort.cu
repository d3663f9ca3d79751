// Step 8 cuts a list into buckets at equal steps of depth, which fails where depths crowd. This
// sort cuts it at the keys of a sample of the list itself. A key holds the id too, so no two are
// equal, and every bucket gets about the same share.
//
// A list too long for one block is sorted in two rounds. First each block puts one piece of it into
// buckets. Then each block collects a slice of the buckets from all the pieces, and treats that as
// a list of its own.
#include "chapters/04_tiles/extras/sample_sort.cuh"

#include <algorithm>

#include "chapters/04_tiles/kernels/patch_sort.cuh"
#include "common/cuda/check.cuh"
#include "common/cuda/warp_sort.cuh"

namespace kwb::tiles {
namespace {

using SortKey = std::uint64_t;

constexpr int kBucketBits = 10;
constexpr int kBuckets = 1 << kBucketBits;  // and samples, and threads of a block
static_assert(kBuckets == kMaxPatches && kBuckets == kMaxThreads);
constexpr int kLeastPieceSize = 2000;
constexpr int kMostPieceSize = 4000;                     // that a T4 holds, and so any card
constexpr int kLongestList = kBuckets * kMostPieceSize;  // a thread for each piece

struct List {
  const std::uint32_t* depths;
  const PatchPair* pairs;
  int start;
  int size;

  __device__ SortKey key(int nth) const {
    return SortKey{depths[start + nth]} << kDepthBits |
           static_cast<unsigned>(pairs[start + nth].id);
  }
};

// Pairs in the order of their buckets.
struct Slots {
  SortKey* keys;
  unsigned* tags;  // the bucket above the shape
};

struct SampleSort {
  Bins bins;
  int lists;
  int capacity;       // of a block's shared memory; a list with more pairs is long
  int piece_size;     // of a long list
  unsigned* tickets;  // each pair's place in its bucket, above the bucket
  Slots pieces;
  int* piece_starts;   // for each block, where the buckets start in its piece, and the last ends
  int* bucket_starts;  // the same for each long list, but for the end
  Slots spilled;       // for a slice that turns out longer than `capacity`

  __host__ __device__ int blocks_for(int size) const {
    return size > capacity ? ceil_div(size, piece_size) : (size > 0 ? 1 : 0);
  }
};

// A block is the nth of those that share a list.
struct Task {
  int patch;
  List list;
  int nth;
  int* bucket_starts;  // null unless the list is long
};

// All threads must call.
__device__ Task find_task(const SampleSort& sort, int* first_blocks) {
  const int thread = static_cast<int>(threadIdx.x);
  const int block = static_cast<int>(blockIdx.x);
  const std::int64_t* starts = sort.bins.starts;
  const auto size_of = [&](int patch) {
    return static_cast<int>(starts[patch + 1] - starts[patch]);
  };
  first_blocks[thread] = thread < sort.lists ? sort.blocks_for(size_of(thread)) : 0;
  scan_in_place(first_blocks, kBuckets);
  const int patch = __syncthreads_count(first_blocks[thread] <= block) - 1;
  const int nth = block - first_blocks[patch];
  __syncthreads();  // the array is free again
  const List list{sort.bins.depths, sort.bins.pairs, static_cast<int>(starts[patch]),
                  size_of(patch)};
  // Long lists start over `capacity` apart, so no two get the same row.
  int* row = sort.bucket_starts + list.start / sort.capacity * kBuckets;
  return {patch, list, nth, list.size > sort.capacity ? row : nullptr};
}

// Finds a bucket for each pair of `part`, which is `list` or a piece of it, and where each bucket
// starts. Blocks that share a list draw the same sample. All threads must call.
__device__ void draw_tickets(const List& list, const List& part, int* starts, unsigned* tickets) {
  // Node n has children 2n and 2n + 1. In a sorted array, a search's probes would share a bank.
  __shared__ SortKey tree[kBuckets];
  const int thread = static_cast<int>(threadIdx.x);
  // One from each equal stretch, at a scrambled place, which no pattern in the list will follow.
  const std::uint64_t place = threadIdx.x << 16 | (threadIdx.x * threadIdx.x * 0x9E3779B9U) >> 16;
  const SortKey sample = list.key(static_cast<int>(place * list.size >> (16 + kBucketBits)));
  SortKey next = part.key(min(thread, part.size - 1));
  const SortKey splitter = block_sort<kBuckets>(sample, tree);
  if (thread > 0) tree[(kBuckets + thread) >> __ffs(thread)] = splitter;  // the least is left over
  starts[thread] = 0;
  if (thread == 0) starts[kBuckets] = part.size;
  __syncthreads();  // the tree is complete, and the counts are clear

  for (int nth = thread; nth < part.size; nth += kBuckets) {
    const SortKey key = next;
    next = part.key(min(nth + kBuckets, part.size - 1));  // arrives during the search
    int node = 1;
#pragma unroll
    for (int depth = 0; depth < kBucketBits; ++depth) node = 2 * node + (tree[node] <= key ? 1 : 0);
    const int bucket = node - kBuckets;
    const auto before = static_cast<unsigned>(atomicAdd(&starts[bucket], 1));
    tickets[part.start + nth] = before << kBucketBits | bucket;
  }
  scan_in_place(starts, kBuckets);
}

// All threads must call.
__device__ void fill_buckets(const List& part, const unsigned* tickets, const int* starts,
                             Slots slots) {
#pragma unroll 4
  for (int nth = static_cast<int>(threadIdx.x); nth < part.size; nth += kBuckets) {
    const unsigned ticket = tickets[part.start + nth];
    const unsigned shape = part.pairs[part.start + nth].key % (1 << kShapeBits);
    const int slot = starts[ticket % kBuckets] + static_cast<int>(ticket >> kBucketBits);
    slots.keys[slot] = part.key(nth);
    slots.tags[slot] = ticket % kBuckets << kShapeBits | shape;
  }
  __syncthreads();  // the buckets are full
}

__device__ Slots shared_slots(int capacity) {
  extern __shared__ SortKey held_keys[];
  return {held_keys, reinterpret_cast<unsigned*>(held_keys + capacity)};
}

__global__ void __launch_bounds__(kBuckets, 1) bucket_pieces(SampleSort sort) {
  __shared__ int starts[kBuckets + 1];
  const int thread = static_cast<int>(threadIdx.x);
  const Task task = find_task(sort, starts);
  if (task.bucket_starts == nullptr) return;
  List piece = task.list;
  piece.start += task.nth * sort.piece_size;
  piece.size = min(piece.size - task.nth * sort.piece_size, sort.piece_size);

  draw_tickets(task.list, piece, starts, sort.tickets);
  atomicAdd(&task.bucket_starts[thread], starts[thread]);
  for (int bucket = thread; bucket <= kBuckets; bucket += kBuckets) {
    sort.piece_starts[blockIdx.x * (kBuckets + 1) + bucket] = piece.start + starts[bucket];
  }
  // Through shared memory, because scattered stores to global memory are slow.
  const Slots held = shared_slots(sort.piece_size);
  fill_buckets(piece, sort.tickets, starts, held);
  for (int slot = thread; slot < piece.size; slot += kBuckets) {
    sort.pieces.keys[piece.start + slot] = held.keys[slot];
    sort.pieces.tags[piece.start + slot] = held.tags[slot];
  }
}

// The block's slice of a long list is the buckets that start among the places of its piece. Each
// piece has one run of them, and this copies the runs back to the bins. All threads must call.
__device__ List collect_slice(const SampleSort& sort, const Task& task, int* run_places) {
  __shared__ int run_starts[kBuckets];
  const int thread = static_cast<int>(threadIdx.x);
  const int my_start = task.bucket_starts[thread];
  const int first_bucket = __syncthreads_count(my_start < task.nth * sort.piece_size);
  const int end_bucket = __syncthreads_count(my_start < (task.nth + 1) * sort.piece_size);
  List slice = task.list;
  slice.start += first_bucket < kBuckets ? task.bucket_starts[first_bucket] : slice.size;

  const int pieces = sort.blocks_for(task.list.size);
  if (thread < pieces) {
    const int* row = sort.piece_starts + (blockIdx.x - task.nth + thread) * (kBuckets + 1);
    run_starts[thread] = row[first_bucket];
    run_places[thread] = row[end_bucket] - row[first_bucket];
  }
  if (thread == 0) run_places[pieces] = 0;
  scan_in_place(run_places, pieces + 1);
  slice.size = run_places[pieces];

  constexpr int kRunLanes = 8;
  for (int run = thread / kRunLanes; run < pieces; run += kBuckets / kRunLanes) {
    const int shift = run_starts[run] - run_places[run];
    const int end = run_places[run + 1];
    for (int first = run_places[run] + thread % kRunLanes; first < end;
         first += kRunLanes * kLoadsInFlight) {
      SortKey keys[kLoadsInFlight];
      unsigned tags[kLoadsInFlight];
      for (int item = 0; item < kLoadsInFlight; ++item) {
        const int from = shift + min(first + item * kRunLanes, end - 1);
        keys[item] = sort.pieces.keys[from];
        tags[item] = sort.pieces.tags[from];
      }
      for (int item = 0; item < kLoadsInFlight && first + item * kRunLanes < end; ++item) {
        const int to = slice.start + first + item * kRunLanes;
        sort.bins.depths[to] = keys[item] >> kDepthBits;
        sort.bins.pairs[to] = {tags[item], static_cast<int>(keys[item])};
      }
    }
  }
  __syncthreads();  // the slice is complete
  return slice;
}

__global__ void __launch_bounds__(kBuckets, 1)
    sort_sampled(SampleSort sort, std::uint32_t* keys, int* ids) {
  __shared__ int starts[kBuckets + 1];
  const Task task = find_task(sort, starts);
  const List list = task.bucket_starts != nullptr ? collect_slice(sort, task, starts) : task.list;
  if (list.size == 0) return;
  draw_tickets(list, list, starts, sort.tickets);

  // As in step 8, each pair finds its rank by looking at its whole bucket.
  const auto rank_through = [&](Slots slots) {
    fill_buckets(list, sort.tickets, starts, slots);
    for (int slot = static_cast<int>(threadIdx.x); slot < list.size; slot += kBuckets) {
      const SortKey key = slots.keys[slot];
      const unsigned tag = slots.tags[slot];
      const int begin = starts[tag >> kShapeBits];
      const int end = starts[(tag >> kShapeBits) + 1];
      int rank = list.start + begin;
#pragma unroll 2
      for (int other = begin; other < end; ++other) rank += slots.keys[other] < key ? 1 : 0;
      keys[rank] = task.patch << kShapeBits | tag % (1 << kShapeBits);
      ids[rank] = static_cast<int>(key);
    }
  };
  if (list.size <= sort.capacity) {
    rank_through(shared_slots(sort.capacity));
  } else {
    rank_through({sort.spilled.keys + list.start, sort.spilled.tags + list.start});
  }
}

constexpr int kSlotBytes = sizeof(SortKey) + sizeof(unsigned);

int slots_in_shared_memory() {
  constexpr int kOtherBytes = 16 * 1024 + 256;  // the kernels' own arrays
  return (most_shared_bytes() - kOtherBytes) / kSlotBytes;
}

}  // namespace

bool suits_sample_sort(const Survey& found) {
  return found.patch_pairs <= INT32_MAX && longest_list(found) <= kLongestList;
}

Pairs sample_sort(Job& job, const Bins& bins, const Survey& found) {
  const auto count = static_cast<int>(found.patch_pairs);
  SampleSort sort{};
  sort.bins = bins;
  sort.lists = patches_of(job.grid).count;
  sort.capacity = slots_in_shared_memory();
  // If it can be, all blocks run at once. Slices vary in length, so half of the room is left free.
  int long_pairs = 0;
  int free_blocks = multiprocessor_count();
  for (const int size : found.sizes) {
    long_pairs += size > sort.capacity ? size : 0;
    free_blocks -= size > sort.capacity ? 1 : 0;
  }
  sort.piece_size =
      std::clamp(ceil_div(long_pairs, std::max(free_blocks, 1)), kLeastPieceSize,
                 std::max(sort.capacity / 2, ceil_div(longest_list(found), kBuckets)));
  int blocks = 0;
  for (const int size : found.sizes) blocks += sort.blocks_for(size);

  sort.tickets = job.scratch.take<unsigned>(count);
  auto* keys = job.scratch.take<std::uint32_t>(count);
  auto* ids = job.scratch.take<int>(count);
  const auto launch = [&](auto kernel, int slots, auto... outputs) {
    // Always the most, because other host threads share this setting.
    KWB_CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   sort.capacity * kSlotBytes));
    kernel<<<blocks, kBuckets, slots * kSlotBytes, job.stream>>>(sort, outputs...);
    KWB_CHECK_LAUNCH();
  };
  if (long_pairs > 0) {
    const std::size_t rows = count / sort.capacity + 1;
    sort.bucket_starts = job.scratch.take<int>(rows * kBuckets);
    sort.piece_starts = job.scratch.take<int>(std::size_t{kBuckets + 1} * blocks);
    sort.pieces = {job.scratch.take<SortKey>(count), job.scratch.take<unsigned>(count)};
    sort.spilled = {job.scratch.take<SortKey>(count), job.scratch.take<unsigned>(count)};
    KWB_CHECK(cudaMemsetAsync(sort.bucket_starts, 0, rows * kBuckets * sizeof(int), job.stream));
    launch(bucket_pieces, sort.piece_size);
  }
  launch(sort_sampled, sort.capacity, keys, ids);
  return {.count = count, .keys = keys, .ids = ids, .starts = bins.starts};
}

}  // namespace kwb::tiles
