// Holds one call of solve() to its lab's rules.
#pragma once

#include "common/labs/job.hpp"
#include "common/simulator/runtime/observation.hpp"

namespace kwb::labs {

// A Fault without a reason means that all is well.
class Referee {
 public:
  Referee(const Call& call, CUstream_st* stream) : call_(call), stream_(stream) {}

  // Never waits for the card, which would hide a missing wait and add to the predicted time.
  Fault judge(const sim::Deed& deed);

  // Once solve() has returned.
  [[nodiscard]] Fault judge_whole() const;

 private:
  const Call& call_;
  CUstream_st* stream_;
  bool has_launched_ = false;
  std::size_t copied_bytes_ = 0;
};

}  // namespace kwb::labs
