// Where the two runtimes differ: unobserved.cpp and ../inspector/ define these.
#pragma once

#include "common/simulator/runtime/modules.hpp"

namespace kwb::sim {

// Where the host is now. Empty in the plain runtime.
CallStack host_stack();

struct Origin {
  CallStack stack;
  int stream;
  int device;
};

Outcome run_launch(Launch& launch, Kernel& kernel, const Origin& origin);

// Of a call to the runtime, or of a launch of `kernel` that never started.
void report_host_fault(const Fault& fault, const CallStack& stack, const std::string& kernel = "");

// Something to know about the call in progress, which is no fault.
void report_note(const std::string& kind, const std::string& message);

// Of one thread. It is 0, for unknown, unless times are predicted.
int registers_of(Kernel& kernel);

// Whether cudaMalloc gives addresses that the host cannot use, as a card's are.
bool hides_device_memory();

// What the host has asked for. The grader, which has rules about that, sets `referee`.
struct Deed {
  enum Kind { kLaunch, kLibraryLaunch, kFill, kCopy, kAllocation, kTouchOfDeviceMemory };
  Kind kind;
  CUstream_st* stream;
  CallStack stack;
  std::size_t bytes;  // of a copy
};
inline void (*referee)(const Deed&) = nullptr;

// Of a launch or a fill, once it is done or has failed.
inline void tell_referee(Deed::Kind kind, CUstream_st* stream = nullptr,
                         const CallStack* stack = nullptr, std::size_t bytes = 0) {
  if (referee != nullptr) referee({kind, stream, stack != nullptr ? *stack : host_stack(), bytes});
}

}  // namespace kwb::sim
