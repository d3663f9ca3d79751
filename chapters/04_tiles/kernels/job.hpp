// What a variant is given, and the two functions that it consists of.
#pragma once

#include <cstdint>
#include <functional>

#include "chapters/04_tiles/tiles.hpp"

namespace kwb::tiles {

// The kernels see the cameras' images stacked into one tall image. A band is a range of its rows
// of tiles: all of them, or one device's share.
struct Band {
  int first_row;
  int rows;
};

// The tiles that a job fills, numbered from the first of its band.
struct Grid {
  float tile;      // in pixels
  float per_tile;  // 1 / tile
  int columns;
  int camera_rows;
  Band band;
  int tiles;
  const int* kept_before;  // for each tile and the end, the unmasked tiles before it; or null
};

struct Job {
  Gaussians gaussians;
  int gaussian_count;  // of all cameras
  Grid grid;
  std::int64_t* offsets;
  DeviceBuffer<int>& ids;
  Scratch& scratch;
  Stream stream;
  std::int64_t pairs = 0;

  // A variant calls this as soon as it has counted.
  void set_pairs(std::int64_t count) {
    pairs = count;
    ids.resize(count);
  }
};

// Keys that say where a Gaussian belongs, with its id. A key's type depends on the variant.
struct Pairs {
  std::int64_t count = 0;
  void* keys = nullptr;
  int* ids = nullptr;
  void* spare_keys = nullptr;  // a radix sort alternates between two copies
  int* spare_ids = nullptr;
  const std::int64_t* starts = nullptr;  // where each group starts, if they need no sort
  const int* abandoned = nullptr;  // a flag on the device: if it is set, the pairs are unwritten
  std::function<Pairs(Job&)> retry{};  // from step 12 on: makes them in another way
};

struct Operation {
  Pairs (*emit)(Job& job);                       // counts, scans and writes the pairs
  void (*finish)(Job& job, const Pairs& pairs);  // turns them into job.offsets and job.ids
};

// Queues the work that a mask needs. `offsets` has room for the band's tiles and one more.
Job make_job(const Gaussians& gaussians, const Screen& screen, Band band, std::int64_t* offsets,
             DeviceBuffer<int>& ids, Scratch& scratch, Stream stream);

// The operation's functions. Where memory runs out, these add the size of the result to the error.
Pairs emit_pairs(const Operation& operation, Job& job);
void finish_lists(const Operation& operation, Job& job, const Pairs& pairs);

}  // namespace kwb::tiles
