// The parts of the kernel that sorts each patch's list in shared memory, and its launch.
#pragma once

#include "chapters/04_tiles/kernels/patch_bins.cuh"

namespace kwb::tiles {

constexpr int kMaxThreads = 1024;
constexpr int kLoadsInFlight = 6;

// Over depths from 0.2 to 20, a bin of the histogram is a quarter of a percent deep.
constexpr int kHistogramBits = 11;
constexpr int kHistogramBins = 1 << kHistogramBits;
constexpr int kGuessesPerBucket = 2;

// Ranking is quadratic in a bucket's size, and beyond this loses to the radix sort.
constexpr int kBucketLimit = 512;

// A list too long for shared memory is shared among blocks, by depth. Each of them reads all of it,
// which is quadratic too.
constexpr int kMaxSlices = 16;

// As many as fit in the 4 KB of a kernel's arguments.
constexpr int kMaxBlocks = 1984;

struct Plan {
  int capacity;  // Gaussians that a block can hold; a multiple of 8
  std::uint32_t nearest;
  std::uint32_t stretch;            // of the depths' range, to fill 32 bits
  std::uint16_t tasks[kMaxBlocks];  // each block's patch * kMaxSlices + slice
};

// Slices are cut by the guesses, so they leave room for error. A whole list needs none.
__host__ __device__ inline int slices_for(int size, int capacity) {
  if (size == 0) return 0;
  return size <= capacity ? 1 : ceil_div(size, capacity / 8 * 7);
}

// Replaces values[0] to values[count - 1] by the sums of those before, and returns the largest that
// this thread met. It begins and ends with a barrier, and serves a block of any size.
__device__ inline int scan_in_place(int* values, int count) {
  __shared__ int warp_totals[kWarpSize];
  // With an odd number of values each, the lanes are in different banks.
  const int each = ceil_div(count, static_cast<int>(blockDim.x)) | 1;
  const int begin = static_cast<int>(threadIdx.x) * each;
  const int end = min(begin + each, count);
  __syncthreads();  // the values are complete

  int mine = 0;
  int largest = 0;
#pragma unroll 1
  for (int at = begin; at < end; ++at) {
    mine += values[at];
    largest = max(largest, values[at]);
  }
  const int through_me = warp_inclusive_sum(mine);
  if (lane_index() == kWarpSize - 1) warp_totals[warp_index()] = through_me;
  __syncthreads();  // every warp's total is there

  int before =
      through_me - mine + warp_sum(lane_index() < warp_index() ? warp_totals[lane_index()] : 0);
#pragma unroll 1
  for (int at = begin; at < end; ++at) {
    const int value = values[at];
    values[at] = before;
    before += value;
  }
  __syncthreads();  // so are the sums
  return largest;
}

// Calls visit(load(nth)) for each Gaussian of a list, with the block's threads side by side.
template <class Load, class Visit>
__device__ void for_each(int size, Load load, Visit visit) {
  const int threads = static_cast<int>(blockDim.x);
#pragma unroll 1
  for (int first = static_cast<int>(threadIdx.x); first < size; first += threads * kLoadsInFlight) {
    decltype(load(0)) batch[kLoadsInFlight];
#pragma unroll
    for (int item = 0; item < kLoadsInFlight; ++item)
      batch[item] = load(min(first + item * threads, size - 1));
#pragma unroll
    for (int item = 0; item < kLoadsInFlight; ++item) {
      if (first + item * threads < size) visit(batch[item]);
    }
  }
}

// The top bits of a stretched depth are its bin, and the rest say how far into the bin it lies. A
// nearer depth never gets a later guess. The result depends on no more: a poor guess costs only
// time.
struct Histogram {
  std::uint32_t nearest;
  std::uint32_t stretch;
  int* starts;

  [[nodiscard]] __device__ int* bin_of(std::uint32_t depth) const {
    return starts + ((depth - nearest) * stretch >> (kDepthBits - kHistogramBits));
  }
  [[nodiscard]] __device__ int guess_rank(std::uint32_t depth) const {
    const int* bin = bin_of(depth);
    const std::uint32_t fraction = (depth - nearest) * stretch << kHistogramBits;
    return bin[0] + static_cast<int>(__umulhi(fraction, bin[1] - bin[0]));
  }
};

struct Loaded {
  std::uint32_t depth;
  PatchPair pair;
};

// The shared memory that a block of the current device may ask for.
int most_shared_bytes();

int longest_list(const Survey& found);

// Gives each slice of each list a block of `kernel`. The rest is as in sort_patches().
using SortKernel = void (*)(Bins bins, Plan plan, std::uint32_t* keys, int* ids, int* crowded);
Pairs launch_sort(SortKernel kernel, Job& job, const Bins& bins, const Survey& found,
                  Survey* survey);

}  // namespace kwb::tiles
