#pragma once

#include <memory>

#include "chapters/04_tiles/kernels/patch_bins.cuh"
#include "common/cuda/check.cuh"

namespace kwb::tiles {

// A place in a stream's queue. Keep it from call to call: it takes long to make.
class Checkpoint {
 public:
  Checkpoint() {
    cudaEvent_t event = nullptr;
    KWB_CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    event_.reset(event);
    // Any other kind of stream would wait for the default stream, which is the one PyTorch uses.
    cudaStream_t stream = nullptr;
    KWB_CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    for_reading_.reset(stream);
    void* pinned = nullptr;
    KWB_CHECK(cudaMallocHost(&pinned, sizeof(Survey)));
    pinned_.reset(pinned);
  }

  void place(Stream stream) { KWB_CHECK(cudaEventRecord(event_.get(), stream)); }

  // Waits for the work before this place, but not for what was queued after it.
  template <class T>
  T read(const T* device) const {
    static_assert(sizeof(T) <= sizeof(Survey));
    const Stream stream = for_reading_.get();
    KWB_CHECK(cudaStreamWaitEvent(stream, event_.get(), 0));
    KWB_CHECK(cudaMemcpyAsync(pinned_.get(), device, sizeof(T), cudaMemcpyDeviceToHost, stream));
    KWB_CHECK(cudaStreamSynchronize(stream));
    return *static_cast<const T*>(pinned_.get());
  }

 private:
  struct Destroy {
    void operator()(cudaEvent_t event) const { static_cast<void>(cudaEventDestroy(event)); }
    void operator()(cudaStream_t stream) const { static_cast<void>(cudaStreamDestroy(stream)); }
    void operator()(void* pinned) const { static_cast<void>(cudaFreeHost(pinned)); }
  };

  std::unique_ptr<CUevent_st, Destroy> event_;
  std::unique_ptr<CUstream_st, Destroy> for_reading_;
  std::unique_ptr<void, Destroy> pinned_;
};

}  // namespace kwb::tiles
