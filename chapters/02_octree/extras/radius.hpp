#pragma once

#include "chapters/02_octree/extras/forest.hpp"

namespace kwb::octree {

// radius_search_in_batch() of octree.hpp.
void find_within(const std::any& forest, Batch queries, Within within, Hits& hits, Scratch& scratch,
                 Stream stream);

}  // namespace kwb::octree
