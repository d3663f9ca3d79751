// Device memory that calls from Python borrow, so that a repeated call allocates nothing.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "common/cuda/graph_memory.hpp"
#include "common/cuda/scratch.hpp"

namespace kwb::python {

struct Workspace {
  Scratch scratch;
  Scratch staging;  // copies of host arrays, and converted ones
};

// While it lives, `device` is current; -1 leaves the device as it is.
class OnDevice {
 public:
  explicit OnDevice(int device);
  ~OnDevice();
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;

  [[nodiscard]] int get() const { return device_; }

 private:
  int before_ = 0;
  int device_;
};

struct PooledWorkspace;

// A workspace for one thread's call on one stream. Work may still be queued when it ends: the next
// borrower waits for that. A graph may be launched at any later time, so while the stream is being
// captured the workspace is a new one, whose memory belongs to the graph.
class Loan {
 public:
  Loan(int device, Stream stream);
  ~Loan();
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

  [[nodiscard]] Workspace& workspace() const;
  [[nodiscard]] int device() const { return device_.get(); }
  [[nodiscard]] bool is_captured() const { return graph_memory_.has_value(); }

 private:
  OnDevice device_;
  std::optional<GraphMemory> graph_memory_;
  std::unique_ptr<Workspace> captured_;
  std::unique_ptr<PooledWorkspace> pooled_;
};

// Frees the workspaces that are not on loan.
void release_workspaces();

// In the order of `stream`, from the device or from pageable host memory, which is read at once.
void queue_copy(void* to, const void* from, std::size_t bytes, Stream stream);
void queue_upload(void* to, const void* from, std::size_t bytes, Stream stream);

}  // namespace kwb::python
