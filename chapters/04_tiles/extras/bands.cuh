#pragma once

#include <optional>

#include "chapters/04_tiles/kernels/patch_bins.cuh"

namespace kwb::tiles {

// Like sort_patches(), and with a `retry` if it may give up. The lists suit the sample sort.
using SortBins = Pairs (*)(Job& job, const Bins& bins, const Survey& found, Survey* survey);

// Sorted pairs for a job of more than kMaxPatches; nothing where the radix sort is the better way.
std::optional<Pairs> emit_in_bands(Job& job, SortBins sort);

}  // namespace kwb::tiles
