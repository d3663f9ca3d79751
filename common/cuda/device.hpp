// The card, as host code sees it. This header needs no CUDA toolkit, so code that includes it is
// compiled once and linked with either backend. Every function throws the errors of error.hpp.
#pragma once

#include <cstddef>
#include <string>

struct CUstream_st;

namespace kwb {

// The same type as cudaStream_t.
using Stream = CUstream_st*;

struct DeviceInfo {
  std::string name;
  std::string driver;          // the newest CUDA version that the driver supports
  std::string toolkit;         // the CUDA version of this build
  int compute_capability = 0;  // 90 for 9.0
  int multiprocessors = 0;
  std::size_t memory_bytes = 0;
  std::size_t l2_bytes = 0;
  double peak_fp32_gflops = 0;  // from its lanes and its highest clock, not measured
};

// Throws NoDevice, with the reason, unless this build's kernels can run on the current device.
void require_device();
DeviceInfo device_info();
int multiprocessor_count();

// Throws OutOfMemory unless that much is free: for refusing work before any of it is done.
void require_device_memory(double bytes);

void* device_allocate(std::size_t bytes);
void device_free(void* memory) noexcept;

// These three are complete when they return.
void copy_to_device(void* device, const void* host, std::size_t bytes);
void copy_to_host(void* host, const void* device, std::size_t bytes);
void fill_bytes(void* device, unsigned char value, std::size_t bytes);

void synchronize(Stream stream);

// Bytes that show what a kernel left unwritten. The first makes NaN and -1, which some operations
// rightly return; the second makes huge numbers. Checks use both in turn.
inline constexpr unsigned char kPoison = 0xFF;
inline constexpr unsigned char kOtherPoison = 0x7B;

// A stream that destroys itself.
class OwnedStream {
 public:
  OwnedStream();
  ~OwnedStream();
  OwnedStream(const OwnedStream&) = delete;
  OwnedStream& operator=(const OwnedStream&) = delete;

  [[nodiscard]] Stream get() const { return stream_; }

 private:
  Stream stream_ = nullptr;
};

}  // namespace kwb
