#pragma once

#include "chapters/03_pooling/pooling.hpp"

namespace kwb::pooling {

enum class Fault {
  kNone,
  kDoesNotClear,
  kSkipsLastPoint,
  kIgnoresHeight,
  kClampsNegatives,
  kSwapsAxes,
  kOneSampleABlock,
  kRoundsToHalf,
};

// For the fused form.
void pool_wrongly(Fault fault, const Input& input, float* pooled, Stream stream);

}  // namespace kwb::pooling
