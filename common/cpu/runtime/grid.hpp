// What the two runtimes do differently for a launch: unobserved.cpp and ../observe/ define these.
#pragma once

#include <memory>

#include "common/cpu/runtime/block.hpp"

namespace kwb::cpu {

// Null in the plain runtime.
std::unique_ptr<Observer> observe_launch(const Launch& launch, Block& block);

// A launch that never started.
void observe_refusal(const Launch& launch, cudaError_t error);

}  // namespace kwb::cpu
