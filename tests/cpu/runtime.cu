// The runtime calls, and the stand-ins for CUB's device-wide algorithms.
#include <doctest/doctest.h>

#include <cub/cub.cuh>

#include "common/cpu/runtime/control.hpp"
#include "tests/cpu/managed.cuh"

namespace {

__constant__ int factors[2];
__device__ int product, unused = 3;

__global__ void multiply() { product = factors[0] * factors[1] + unused - 3; }
__global__ void set(int* out) { *out = 1; }

// Returns `status`, and leaves no error for the next test.
cudaError_t cleared(cudaError_t status) {
  cudaGetLastError();
  return status;
}

}  // namespace

static_assert(alignof(float4) == 16 && alignof(float3) == 4 && alignof(short2) == 4);
static_assert(alignof(uchar4) == 4 && alignof(double2) == 16 && sizeof(double4) == 32);

TEST_CASE("the limit on memory counts what is held") {
  kwb::cpu::set_memory_limit(1000);
  void* first = nullptr;
  void* second = nullptr;
  CHECK(cudaMalloc(&first, 600) == cudaSuccess);
  CHECK(reinterpret_cast<uintptr_t>(first) % 256 == 0);
  CHECK(cleared(cudaMalloc(&second, 600)) == cudaErrorMemoryAllocation);
  CHECK(cudaFree(first) == cudaSuccess);
  CHECK(cudaMalloc(&second, 1000) == cudaSuccess);
  CHECK(cudaFree(second) == cudaSuccess);
  CHECK(cleared(cudaFree(second)) == cudaErrorInvalidValue);
  kwb::cpu::set_memory_limit({});
  CHECK(cleared(cudaMalloc(&first, SIZE_MAX)) == cudaErrorMemoryAllocation);
}

TEST_CASE("a copy checks its range and its direction") {
  int host[6] = {1, 2, 3, 4, 5, 6};
  int* device = nullptr;
  cudaMalloc(&device, 4 * sizeof(int));
  CHECK(cleared(cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice)) ==
        cudaErrorInvalidValue);
  CHECK(cleared(cudaMemcpy(host, device, 4, cudaMemcpyHostToDevice)) == cudaErrorInvalidValue);
  CHECK(cleared(cudaMemset(device + 1, 0, 16)) == cudaErrorInvalidValue);
  CHECK(cudaMemcpy2D(device, 8, host, 12, 8, 2, cudaMemcpyHostToDevice) == cudaSuccess);
  CHECK(cudaMemcpy(host, device, 16, cudaMemcpyDefault) == cudaSuccess);
  CHECK(host[2] == 4);
  CHECK(host[3] == 5);
  cudaFree(device);
}

TEST_CASE("symbols are copied to and from") {
  const int values[2] = {6, 7};
  CHECK(cudaMemcpyToSymbol(factors, values, sizeof values) == cudaSuccess);
  CHECK(cleared(cudaMemcpyToSymbol(factors, values, sizeof values, 4)) == cudaErrorInvalidValue);
  multiply<<<1, 1>>>();
  int result = 0;
  CHECK(cudaMemcpyFromSymbol(&result, product, sizeof result) == cudaSuccess);
  CHECK(result == 42);
}

TEST_CASE("memory, streams and events belong to one device") {
  int* memory = nullptr;
  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
  cudaMalloc(&memory, sizeof(int));
  cudaStreamCreate(&stream);
  cudaEventCreate(&event);
  CHECK(cleared(cudaSetDevice(8)) == cudaErrorInvalidDevice);
  REQUIRE(cudaSetDevice(7) == cudaSuccess);

  set<<<1, 1>>>(memory);
  CHECK(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
  CHECK(cleared(cudaEventRecord(event)) == cudaErrorInvalidResourceHandle);
  CHECK(cudaDeviceEnablePeerAccess(0, 0) == cudaSuccess);
  set<<<1, 1, 0, stream>>>(memory);
  CHECK(cudaGetLastError() == cudaErrorInvalidResourceHandle);
  set<<<1, 1>>>(memory);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);

  cudaDeviceDisablePeerAccess(0);
  cudaSetDevice(0);
  cudaEventDestroy(event);
  cudaStreamDestroy(stream);
  CHECK(cleared(cudaStreamSynchronize(stream)) == cudaErrorInvalidResourceHandle);
  cudaFree(memory);
}

TEST_CASE("the radix sort is stable, signed, and looks at the bits it is given") {
  const int given[5] = {0x301, -2, 0x101, 0x200, -300};
  const Ints in(5), order(5), keys(5), values(5), storage(4096);
  for (int i = 0; i < 5; ++i) {
    in.get()[i] = given[i];
    order.get()[i] = i;
  }
  const auto sort = [&](int end_bit) {
    size_t bytes = 4096 * sizeof(int);
    CHECK(cub::DeviceRadixSort::SortPairs(storage.get(), bytes, in.get(), keys.get(), order.get(),
                                          values.get(), 5, 0, end_bit) == cudaSuccess);
    int digits = 0;
    for (int i = 0; i < 5; ++i) digits = 10 * digits + values[i];
    return digits;
  };
  CHECK(sort(32) == 41230);
  CHECK(sort(8) == 30241);
  CHECK(in[0] == given[0]);
}

TEST_CASE("a scan may work in place, and checks its storage and its arrays") {
  const Ints data(4), storage(4096);
  for (int i = 0; i < 4; ++i) data.get()[i] = i + 1;
  size_t bytes = 0;
  const auto scan = [&](void* memory, int count) {
    return cleared(cub::DeviceScan::ExclusiveSum(memory, bytes, data.get(), data.get(), count));
  };
  CHECK(scan(storage.get(), 4) == cudaErrorInvalidValue);
  CHECK(scan(nullptr, 4) == cudaSuccess);
  CHECK(scan(storage.get(), 5) == cudaErrorIllegalAddress);
  CHECK(scan(storage.get(), 4) == cudaSuccess);
  CHECK(data[0] == 0);
  CHECK(data[3] == 6);
}
