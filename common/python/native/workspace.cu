#include "common/python/native/workspace.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include "common/cuda/check.cuh"

namespace kwb::python {

struct PooledWorkspace {
  explicit PooledWorkspace(int on_device) : device(on_device) {
    KWB_CHECK(cudaEventCreateWithFlags(&last_use, cudaEventDisableTiming));
  }
  ~PooledWorkspace() { static_cast<void>(cudaEventDestroy(last_use)); }
  PooledWorkspace(const PooledWorkspace&) = delete;
  PooledWorkspace& operator=(const PooledWorkspace&) = delete;

  int device;
  Stream stream = nullptr;
  cudaEvent_t last_use = nullptr;
  Workspace workspace;
};

namespace {

struct Pool {
  std::mutex mutex;
  std::vector<std::unique_ptr<PooledWorkspace>> idle;
};

Pool& pool() {
  static auto* const kept = new Pool;  // never destroyed: at exit the runtime may have gone first
  return *kept;
}

// One that is still at work on another stream would make this stream wait, so it is passed over.
std::unique_ptr<PooledWorkspace> take_idle(int device, Stream stream) {
  const std::scoped_lock lock(pool().mutex);
  auto& idle = pool().idle;
  const auto found = std::find_if(idle.rbegin(), idle.rend(), [&](const auto& pooled) {
    return pooled->device == device &&
           (pooled->stream == stream || cudaEventQuery(pooled->last_use) == cudaSuccess);
  });
  if (found == idle.rend()) return nullptr;
  auto taken = std::move(*found);
  idle.erase(std::next(found).base());
  return taken;
}

}  // namespace

OnDevice::OnDevice(int device) : device_(device) {
  KWB_CHECK(cudaGetDevice(&before_));
  if (device_ < 0) device_ = before_;
  if (device_ != before_) KWB_CHECK(cudaSetDevice(device_));
}

OnDevice::~OnDevice() {
  if (device_ != before_) static_cast<void>(cudaSetDevice(before_));
}

Loan::Loan(int device, Stream stream) : device_(device) {
  if (is_capturing(stream)) {
    graph_memory_.emplace(stream);
    captured_ = std::make_unique<Workspace>();
    return;
  }
  pooled_ = take_idle(device_.get(), stream);
  if (pooled_) {
    // An equal handle does not prove that it is the same stream: handles are reused.
    KWB_CHECK(cudaStreamWaitEvent(stream, pooled_->last_use, 0));
  } else {
    pooled_ = std::make_unique<PooledWorkspace>(device_.get());
  }
  pooled_->stream = stream;
  pooled_->workspace.staging.rewind();
}

Loan::~Loan() {
  if (!pooled_) return;
  if (cudaEventRecord(pooled_->last_use, pooled_->stream) != cudaSuccess) return;  // and is freed
  const std::scoped_lock lock(pool().mutex);
  pool().idle.push_back(std::move(pooled_));
}

Workspace& Loan::workspace() const { return pooled_ ? pooled_->workspace : *captured_; }

void release_workspaces() {
  const std::scoped_lock lock(pool().mutex);
  pool().idle.clear();
}

void queue_copy(void* to, const void* from, std::size_t bytes, Stream stream) {
  if (bytes != 0) KWB_CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream));
}

void queue_upload(void* to, const void* from, std::size_t bytes, Stream stream) {
  if (bytes != 0) KWB_CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream));
}

}  // namespace kwb::python
