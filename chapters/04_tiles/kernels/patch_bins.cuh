// Pairs that are grouped by patch before they are ordered by depth, as from step 8 on.
#pragma once

#include <cstdint>

#include "chapters/04_tiles/kernels/patches.cuh"

namespace kwb::tiles {

// A block keeps a counter for each patch in shared memory. With tiles of 16 pixels, this many hold
// one 4K image or four of 1920 x 1080.
constexpr int kMaxPatches = 1024;

// All that the host needs to know. Every field starts at 0.
struct Survey {
  unsigned long long pairs;
  unsigned long long patch_pairs;
  std::uint32_t farthest;
  std::uint32_t inverted_nearest;  // so that it is a maximum too
  int crowded;                     // the sort has given up
  // Of the patches' lists. Every block adds to them, so a warp's atomic should touch one cache
  // line.
  alignas(128) int sizes[kMaxPatches];
};

// A chunk's part of one patch's list.
struct alignas(8) Run {
  int offset;
  int size;
};

// What the pass over the Gaussians leaves on the device. A block takes a chunk of them.
struct Chunks {
  int count;
  uint4* visible;    // each warp's visible Gaussians, packed at the start of its own part
  int* warp_counts;  // how many those are
  Run* runs;         // [chunks, patches]
  Survey* survey;
};

// A (patch, Gaussian) pair but for its depth, which the sort reads more often.
struct alignas(8) PatchPair {
  std::uint32_t key;
  int id;
};

// Pairs that are grouped by patch, in any order within one.
struct Bins {
  int capacity;
  std::int64_t* starts;
  std::uint32_t* depths;
  PatchPair* pairs;
};

// patch_bins.cu. Where the pairs exceed `capacity`, the bins are left unwritten.
Chunks survey_gaussians(Job& job);
Bins fill_bins(Job& job, const Chunks& chunks, int capacity);

// patch_sort.cu. False where the lists are too long for it.
bool suits_patch_sort(const Survey& found);

// Among how many blocks it would share the longest list, each of which reads all of it.
int most_slices(const Survey& found);

// Orders each patch's list by depth and then by id. Where too many depths are too close together it
// sets survey->crowded instead, which the result's `abandoned` points to.
Pairs sort_patches(Job& job, const Bins& bins, const Survey& found, Survey* survey);

}  // namespace kwb::tiles
