#pragma once

#include "common/harness/variant.hpp"

namespace kwb::octree {

// Searches with one classic mistake each. None is registered with the chapter.
VariantList wrong_variants();

}  // namespace kwb::octree
