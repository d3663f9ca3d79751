#pragma once

#include "chapters/02_octree/extras/forest.hpp"

namespace kwb::octree {

// radius_search_in_batch() of octree.hpp.
void find_within(const std::any& built, Batch input, Within within, Hits& hits, Scratch& scratch,
                 Stream stream);

}  // namespace kwb::octree
