// A load and an atomic that tell the hardware what the program will not need.
#pragma once

#include <cstring>

#include "chapters/03_pooling/kernels/vectors.cuh"

namespace kwb::pooling {

// For data that is read once: the caches evict it first, and keep what will be used again.
template <class T>
__device__ T read_once(const T* address) {
  if constexpr (requires { __ldcs(address); }) {
    return __ldcs(address);
  } else {  // a type of our own goes as its bits
    using Bits = std::conditional_t<sizeof(T) == sizeof(uint2), uint2, unsigned short>;
    const Bits bits = __ldcs(reinterpret_cast<const Bits*>(address));
    T value;
    memcpy(static_cast<void*>(&value), &bits, sizeof(value));
    return value;
  }
}

// An atomic add that sends nothing back. An atomicAdd whose result is unused normally compiles to
// this instruction, RED. In a kernel that has a fence it compiles to ATOM instead, and the warp
// then waits for the old value's round trip.
__device__ inline void add_and_forget(float* total, float value) {
  asm volatile("red.global.add.f32 [%0], %1;" ::"l"(total), "f"(value) : "memory");
}

__device__ inline void add_and_forget(float4* total, float4 value) {
#if __CUDA_ARCH__ >= 900
  asm volatile("red.global.add.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(total), "f"(value.x),
               "f"(value.y), "f"(value.z), "f"(value.w)
               : "memory");
#else
  add_and_forget(&total->x, value.x);
  add_and_forget(&total->y, value.y);
  add_and_forget(&total->z, value.z);
  add_and_forget(&total->w, value.w);
#endif
}

}  // namespace kwb::pooling
