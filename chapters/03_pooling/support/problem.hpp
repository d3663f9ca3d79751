#pragma once

#include <memory>
#include <string_view>

#include "chapters/03_pooling/support/frustum.hpp"
#include "common/harness/problem.hpp"

namespace kwb::pooling {

// The stages beside `total`, which pools stored features.
inline constexpr std::string_view kFusedStage = "fused";
inline constexpr std::string_view kBackwardStage = "backward";
inline constexpr std::string_view kIndexStage = "index";  // of the row `prepared`

// The main stage is the backward pass if the frustum has a gradient, else its own form's.
std::unique_ptr<Problem> make_problem(Frustum frustum);

}  // namespace kwb::pooling
