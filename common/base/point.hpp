#pragma once

namespace kwb {

// One row of an [N,3] array of floats.
struct Point {
  float x, y, z;
};

}  // namespace kwb
