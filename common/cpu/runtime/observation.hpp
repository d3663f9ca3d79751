// Where the two runtimes differ: unobserved.cpp and ../observe/ define these.
#pragma once

#include <memory>

#include "common/cpu/runtime/block.hpp"
#include "common/cpu/runtime/device.hpp"

namespace kwb::cpu {

// Null in the plain runtime.
std::unique_ptr<Observer> observe_launch(const Launch& launch, Block& block);

// A launch that never started.
void observe_refusal(const Launch& launch, cudaError_t error);

// A runtime call that was given a wrong pointer. Called with no lock held.
void observe_misuse(const char* message, const char* hint);

void observe_allocation(const Allocation& allocation, bool freed);

}  // namespace kwb::cpu
