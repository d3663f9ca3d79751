#include "common/cuda/device.hpp"

#include <limits>
#include <optional>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/cuda/buffer.hpp"
#include "common/cuda/check.cuh"
#include "common/cuda/graph_memory.hpp"

namespace kwb {
namespace {

thread_local std::optional<Stream> graph_stream;  // of the living GraphMemory

__global__ void do_nothing() {}

int current_device() {
  int device = 0;
  KWB_CHECK(cudaGetDevice(&device));
  return device;
}

std::size_t free_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  KWB_CHECK(cudaMemGetInfo(&free, &total));
  return free;
}

[[noreturn]] void refuse_memory(double bytes) {
  throw OutOfMemory("The device has too little memory: " + human_bytes(bytes) +
                    " more are needed, and " + human_bytes(static_cast<double>(free_memory())) +
                    " are free.");
}

}  // namespace

void require_device() {
  try {
    int count = 0;
    KWB_CHECK(cudaGetDeviceCount(&count));
    do_nothing<<<1, 1>>>();  // fails if the build has no code for the card
    KWB_CHECK_LAUNCH();
  } catch (const DeviceError& error) {
    throw NoDevice(std::string("The GPU cannot be used. ") + error.what());
  }
}

DeviceInfo device_info() {
  cudaDeviceProp properties{};
  KWB_CHECK(cudaGetDeviceProperties(&properties, current_device()));
  int driver = 0;
  KWB_CHECK(cudaDriverGetVersion(&driver));
  int kilohertz = 0;
  KWB_CHECK(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, current_device()));
  const int capability = properties.major * 10 + properties.minor;
  const double lanes = properties.multiProcessorCount * (capability <= 80 ? 64.0 : 128.0);
  return {.name = properties.name,
          .driver = cuda_version_text(driver),
          .toolkit = cuda_version_text(CUDART_VERSION),
          .compute_capability = capability,
          .multiprocessors = properties.multiProcessorCount,
          .memory_bytes = properties.totalGlobalMem,
          .l2_bytes = static_cast<std::size_t>(properties.l2CacheSize),
          .peak_fp32_gflops = 2 * lanes * kilohertz / 1e6};
}

int multiprocessor_count() {
  int count = 0;
  KWB_CHECK(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, current_device()));
  return count;
}

std::size_t checked_bytes(std::size_t count, std::size_t element_bytes) {
  if (count > std::numeric_limits<std::size_t>::max() / element_bytes) {
    refuse_memory(static_cast<double>(count) * static_cast<double>(element_bytes));
  }
  return count * element_bytes;
}

void require_device_memory(double bytes) {
  if (bytes > static_cast<double>(free_memory())) refuse_memory(bytes);
}

void* device_allocate(std::size_t bytes) {
  void* memory = nullptr;
  try {
    if (graph_stream) {
      KWB_CHECK(cudaMallocAsync(&memory, bytes, *graph_stream));
    } else {
      KWB_CHECK(cudaMalloc(&memory, bytes));
    }
  } catch (const OutOfMemory&) {
    refuse_memory(static_cast<double>(bytes));
  }
  return memory;
}

// This and the stream's destructor cannot throw. They fail only after a fault that stays with the
// device, and which the next checked call reports.
void device_free(void* memory) noexcept {
  static_cast<void>(graph_stream ? cudaFreeAsync(memory, *graph_stream) : cudaFree(memory));
}

GraphMemory::GraphMemory(Stream stream) { graph_stream = stream; }

GraphMemory::~GraphMemory() { graph_stream.reset(); }

bool is_capturing(Stream stream) {
  if (stream == nullptr) return false;  // it never is, and to ask during a capture can fail
  cudaStreamCaptureStatus status{};
  KWB_CHECK(cudaStreamIsCapturing(stream, &status));
  return status != cudaStreamCaptureStatusNone;
}

void copy_to_device(void* device, const void* host, std::size_t bytes) {
  if (bytes == 0) return;
  KWB_CHECK(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice));
  synchronize(nullptr);  // from pageable memory, cudaMemcpy may return before the data arrives
}

void copy_to_host(void* host, const void* device, std::size_t bytes) {
  if (bytes != 0) KWB_CHECK(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost));
}

void fill_bytes(void* device, unsigned char value, std::size_t bytes) {
  if (bytes == 0) return;
  KWB_CHECK(cudaMemset(device, value, bytes));
  synchronize(nullptr);
}

void synchronize(Stream stream) { KWB_CHECK(cudaStreamSynchronize(stream)); }

OwnedStream::OwnedStream() { KWB_CHECK(cudaStreamCreate(&stream_)); }

OwnedStream::~OwnedStream() { static_cast<void>(cudaStreamDestroy(stream_)); }

}  // namespace kwb
