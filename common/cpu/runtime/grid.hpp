// What the two runtimes do differently for a launch: unobserved.cpp and ../observe/ define these.
#pragma once

#include <memory>

#include "common/cpu/runtime/block.hpp"

namespace kwb::cpu {

class LaunchObserver {
 public:
  virtual ~LaunchObserver() = default;
  [[nodiscard]] virtual int most_workers() const = 0;
  // Called on the thread that runs `block`.
  virtual Observer* observe(Block& block) = 0;
  // Returns the launch's status.
  virtual cudaError_t finish(cudaError_t status) = 0;
};

// Null in the plain runtime.
std::unique_ptr<LaunchObserver> observe_launch(const Launch& launch);

// A launch that never started.
void observe_refusal(const Launch& launch, cudaError_t error);

}  // namespace kwb::cpu
