#pragma once

#include "chapters/04_tiles/kernels/patch_bins.cuh"

namespace kwb::tiles {

// False where a list has millions of pairs, or all have more than an int can count.
bool suits_sample_sort(const Survey& found);

// Orders each patch's list by depth and then by id, whatever the depths are. It may reorder the
// bins.
Pairs sample_sort(Job& job, const Bins& bins, const Survey& found);

}  // namespace kwb::tiles
