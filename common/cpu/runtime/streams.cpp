// Streams and events. Work never waits in a stream, so all that is left is to check their use.
#include <chrono>
#include <map>

#include "common/cpu/runtime/device.hpp"

namespace kwb::cpu {
namespace {

struct Event {
  int device;
  bool timed;
  std::optional<std::chrono::steady_clock::time_point> recorded;
};

// A handle is a number that is never used again, so that a stale one is always an error.
struct Handles {
  std::mutex mutex;
  std::uintptr_t next = 0x100;
  int streams_made = 0;
  std::map<cudaStream_t, StreamInfo> streams;
  std::map<cudaEvent_t, Event> events;

  template <class Handle>
  Handle make() {
    return reinterpret_cast<Handle>(next++);  // NOLINT(performance-no-int-to-ptr)
  }
};

Handles& handles() {
  static auto* const all = new Handles;  // outlives the static objects that hold streams
  return *all;
}

cudaError_t valid_if(bool valid) {
  return valid ? cudaSuccess : record(cudaErrorInvalidResourceHandle);
}

std::optional<Event> find_event(cudaEvent_t event) {
  const std::lock_guard lock(handles().mutex);
  const auto found = handles().events.find(event);
  return found == handles().events.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

std::optional<StreamInfo> find_stream(cudaStream_t stream) {
  if (reinterpret_cast<std::uintptr_t>(stream) <= 2) return StreamInfo{current_device(), 0};
  const std::lock_guard lock(handles().mutex);
  const auto found = handles().streams.find(stream);
  return found == handles().streams.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace kwb::cpu

using namespace kwb::cpu;

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  const std::lock_guard lock(handles().mutex);
  *stream = handles().make<cudaStream_t>();
  handles().streams[*stream] = {current_device(), ++handles().streams_made};
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const std::lock_guard lock(handles().mutex);
  return valid_if(handles().streams.erase(stream) != 0);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return find_stream(stream) ? take_kernel_failure() : valid_if(false);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return valid_if(find_stream(stream) && find_event(event));
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  const std::lock_guard lock(handles().mutex);
  *event = handles().make<cudaEvent_t>();
  handles().events[*event] = {current_device(), (flags & cudaEventDisableTiming) == 0, {}};
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  const std::lock_guard lock(handles().mutex);
  return valid_if(handles().events.erase(event) != 0);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  const auto on = find_stream(stream);
  const std::lock_guard lock(handles().mutex);
  const auto found = handles().events.find(event);
  if (!on || found == handles().events.end() || found->second.device != on->device) {
    return valid_if(false);
  }
  found->second.recorded = std::chrono::steady_clock::now();
  return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return find_event(event) ? take_kernel_failure() : valid_if(false);
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  const auto first = find_event(start);
  const auto last = find_event(end);
  if (!first || !last || !first->timed || !last->timed || !first->recorded || !last->recorded ||
      first->device != last->device) {
    return valid_if(false);
  }
  *milliseconds =
      std::chrono::duration<float, std::milli>(*last->recorded - *first->recorded).count();
  return cudaSuccess;
}
