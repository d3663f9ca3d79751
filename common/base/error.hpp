// The ways an operation fails. Each message is a sentence for the user.
#pragma once

#include <stdexcept>

namespace kwb {

struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Bad usage, a bad argument, or a file that cannot be read or written.
struct InputError : Error {
  using Error::Error;
};

// The work does not fit in memory. The message gives its size.
struct OutOfMemory : Error {
  using Error::Error;
};

// No GPU, or none that this build and its driver can use.
struct NoDevice : Error {
  using Error::Error;
};

// A CUDA call or a kernel failed.
struct DeviceError : Error {
  using Error::Error;
};

}  // namespace kwb
