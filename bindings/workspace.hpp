// Device memory that calls from Python borrow, so that a repeated call allocates nothing.
#pragma once

#include <cstddef>
#include <memory>

#include "chapters/02_octree/octree.hpp"
#include "chapters/05_tpc/tpc.hpp"

namespace kwb::python {

struct Workspace {
  Scratch scratch;
  Scratch staging;  // copies of host arrays
  octree::Hits hits;
  DeviceBuffer<int> ids;
  tpc::Findings findings;
};

struct PooledWorkspace;

// A workspace for one thread's call on one stream. While it lives, `device` is current; -1 leaves
// the device as it is. Work may still be queued when it ends: the next borrower waits for that.
class Loan {
 public:
  Loan(int device, Stream stream);
  ~Loan();
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

  [[nodiscard]] Workspace& workspace() const;

 private:
  struct RestoreDevice {
    int device = -1;
    ~RestoreDevice();
  } restore_;
  std::unique_ptr<PooledWorkspace> pooled_;
};

// Frees the workspaces that are not on loan.
void release_workspaces();

// From device to device, in the order of `stream`.
void queue_copy(void* to, const void* from, std::size_t bytes, Stream stream);

}  // namespace kwb::python
