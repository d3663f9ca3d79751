// Errors, and the virtual devices.
#include "common/cpu/runtime/device.hpp"

#include <array>
#include <atomic>
#include <utility>

namespace kwb::cpu {
namespace {

thread_local cudaError_t last_error = cudaSuccess;
thread_local cudaError_t kernel_failure = cudaSuccess;
thread_local int device_in_use = 0;
std::array<std::atomic<unsigned>, kDevices> peers;

bool exists(int device) { return device >= 0 && device < kDevices; }

template <class T>
cudaError_t answer(T* place, const T& value) {
  if (place == nullptr) return record(cudaErrorInvalidValue);
  *place = value;
  return cudaSuccess;
}

std::size_t attribute_of(const cudaDeviceProp& device, cudaDeviceAttr attribute) {
  switch (attribute) {
    case cudaDevAttrMaxThreadsPerBlock:
      return device.maxThreadsPerBlock;
    case cudaDevAttrMaxBlockDimX:
      return device.maxThreadsDim[0];
    case cudaDevAttrMaxGridDimX:
      return device.maxGridSize[0];
    case cudaDevAttrMaxGridDimY:
      return device.maxGridSize[1];
    case cudaDevAttrMaxGridDimZ:
      return device.maxGridSize[2];
    case cudaDevAttrMaxSharedMemoryPerBlock:
      return device.sharedMemPerBlock;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin:
      return device.sharedMemPerBlockOptin;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor:
      return device.sharedMemPerMultiprocessor;
    case cudaDevAttrMaxThreadsPerMultiProcessor:
      return device.maxThreadsPerMultiProcessor;
    case cudaDevAttrWarpSize:
      return device.warpSize;
    case cudaDevAttrClockRate:
      return device.clockRate;
    case cudaDevAttrMemoryClockRate:
      return device.memoryClockRate;
    case cudaDevAttrGlobalMemoryBusWidth:
      return device.memoryBusWidth;
    case cudaDevAttrMultiProcessorCount:
      return device.multiProcessorCount;
    case cudaDevAttrL2CacheSize:
      return device.l2CacheSize;
    case cudaDevAttrComputeCapabilityMajor:
      return device.major;
    case cudaDevAttrComputeCapabilityMinor:
      return device.minor;
    case cudaDevAttrComputeMode:
      return device.computeMode;
    case cudaDevAttrCooperativeLaunch:
      return device.cooperativeLaunch;
    case cudaDevAttrManagedMemory:
      return device.managedMemory;
  }
  return 0;
}

}  // namespace

cudaError_t record(cudaError_t error) {
  if (error != cudaSuccess) last_error = error;
  return error;
}

void record_kernel_failure(cudaError_t error) { kernel_failure = record(error); }
cudaError_t take_kernel_failure() {
  if (kernel_failure != cudaSuccess) last_error = cudaSuccess;
  return std::exchange(kernel_failure, cudaSuccess);
}

int current_device() { return device_in_use; }
bool can_reach(int device) {
  return device == device_in_use || (peers[device_in_use] >> device & 1) != 0;
}

int resident_blocks(int threads, size_t shared_bytes) {
  const cudaDeviceProp device;
  const int by_threads = device.maxThreadsPerMultiProcessor / max(threads, device.warpSize);
  const size_t by_memory = device.sharedMemPerMultiprocessor / max(shared_bytes, size_t{1});
  return min(min(by_threads, static_cast<int>(by_memory)), device.maxBlocksPerMultiProcessor);
}

}  // namespace kwb::cpu

using namespace kwb::cpu;

cudaError_t cudaPeekAtLastError() { return last_error; }
cudaError_t cudaGetLastError() {
  kernel_failure = cudaSuccess;
  return std::exchange(last_error, cudaSuccess);
}

const char* cudaGetErrorName(cudaError_t error) {
#define KWB_NAME(name, number, message) \
  case name:                            \
    return #name;
  switch (error) { KWB_CPU_ERRORS(KWB_NAME) }
  return "unrecognized error code";
}

const char* cudaGetErrorString(cudaError_t error) {
#define KWB_MESSAGE(name, number, message) \
  case name:                               \
    return message;
  switch (error) { KWB_CPU_ERRORS(KWB_MESSAGE) }
  return "unrecognized error code";
}

cudaError_t cudaGetDeviceCount(int* count) { return answer(count, kDevices); }
cudaError_t cudaGetDevice(int* device) { return answer(device, device_in_use); }
cudaError_t cudaDriverGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaDeviceSynchronize() { return take_kernel_failure(); }

cudaError_t cudaSetDevice(int device) {
  if (!exists(device)) return record(cudaErrorInvalidDevice);
  device_in_use = device;
  return cudaSuccess;
}

cudaError_t cudaDeviceReset() {
  free_all(device_in_use);
  peers[device_in_use] = 0;
  cudaGetLastError();
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  if (!exists(device)) return record(cudaErrorInvalidDevice);
  return answer(properties, cudaDeviceProp{.totalGlobalMem = memory_limit()});
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  if (!exists(device)) return record(cudaErrorInvalidDevice);
  return answer(value, static_cast<int>(attribute_of({}, attribute)));
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  if (!exists(device) || !exists(peer)) return record(cudaErrorInvalidDevice);
  return answer(can, device != peer ? 1 : 0);
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned /*flags*/) {
  if (!exists(peer) || peer == device_in_use) return record(cudaErrorInvalidDevice);
  if (can_reach(peer)) return record(cudaErrorPeerAccessAlreadyEnabled);
  peers[device_in_use] |= 1U << peer;
  return cudaSuccess;
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  if (!exists(peer) || peer == device_in_use) return record(cudaErrorInvalidDevice);
  if (!can_reach(peer)) return record(cudaErrorPeerAccessNotEnabled);
  peers[device_in_use] &= ~(1U << peer);
  return cudaSuccess;
}
