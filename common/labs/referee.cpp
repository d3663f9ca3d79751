#include "common/labs/referee.hpp"

#include "common/simulator/runtime/state.hpp"

namespace kwb::labs {
namespace {

using sim::Deed;

Fault outcome_of(const std::string& what, cudaError_t status) {
  if (status == cudaSuccess) return {};
  return {"cuda_error", what + " failed: " + cudaGetErrorString(status) + "."};
}

}  // namespace

Fault Referee::judge(const Deed& deed) {
  const Allowed& allowed = call_.allowed;
  Fault host_work{"host_work", "All work is done in kernels, in the memory that solve() is given."};
  std::string what = "This launch";
  switch (deed.kind) {
    case Deed::kTouchOfDeviceMemory:
      return {"host_work", "Host code uses device memory. The work belongs in a kernel."};
    case Deed::kAllocation:
      return allowed.allocations ? Fault{} : host_work;
    case Deed::kCopy:
      if (!allowed.copies) return host_work;
      copied_bytes_ += deed.bytes;
      what = "This copy";
      break;
    case Deed::kFill:
      what = "A memset";
      break;
    case Deed::kLibraryLaunch:
      if (!allowed.libraries)
        return {"library", "The kernels are yours to write, and this launches a library's."};
      [[fallthrough]];
    case Deed::kLaunch:
      has_launched_ = true;
  }
  if (deed.stream != stream_ && !allowed.streams)
    return {"other_stream", what + " is not on the stream that solve() was given."};
  if (deed.kind == Deed::kCopy) return {};  // it has not been made yet
  const cudaError_t status = cudaGetLastError();
  return outcome_of(what, status != cudaSuccess ? status : sim::device(0).failure);
}

Fault Referee::judge_whole() const {
  if (call_.allowed.allocations && !has_launched_)
    return {"host_work", "No kernel was launched. The work belongs in a kernel."};
  std::size_t pinned_bytes = 0;
  for (const auto& [memory, bytes] : call_.arguments)
    pinned_bytes += memory == Memory::kPinned ? bytes.size() : 0;
  // A kernel could reach them across the bus, but the prediction does not price that.
  if (copied_bytes_ < pinned_bytes)
    return {"host_work", "The host's arrays must be copied whole, to the card and back."};
  return outcome_of("A launch", cudaStreamSynchronize(stream_));
}

}  // namespace kwb::labs
