#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "common/cuda/buffer.hpp"

struct CUevent_st;

namespace kwb {

// Times work on the card with CUDA events, from a cold L2 cache.
class Stopwatch {
 public:
  explicit Stopwatch(Stream stream);

  // Milliseconds for what `work` puts on the stream.
  double time(const std::function<void()>& work);

  // GB/s of a plain read of 2 GiB, or of a quarter of the card's memory where that is less.
  double read_bandwidth();

 private:
  struct Destroy {
    void operator()(CUevent_st* event) const;
  };
  using Event = std::unique_ptr<CUevent_st, Destroy>;

  static Event make_event();
  void read(const DeviceBuffer<std::byte>& buffer);

  Stream stream_;
  Event start_ = make_event();
  Event stop_ = make_event();
  DeviceBuffer<std::byte> evictor_;
  DeviceBuffer<unsigned> sink_{1};
};

}  // namespace kwb
