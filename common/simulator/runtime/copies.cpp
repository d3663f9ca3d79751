// Copies and fills, which check their pointers.
#include <cstring>

#include "common/simulator/runtime/heap.hpp"
#include "common/simulator/runtime/observation.hpp"

namespace kwb::sim {
namespace {

// The host's bytes behind `height` rows; null if they overrun, or are on the wrong side.
std::byte* rows_at(const void* pointer, size_t pitch, size_t width, size_t height,
                   bool must_be_on_device) {
  const Region* const region = allocation_at(pointer);
  if (region == nullptr || (region->gap == 0 && !region->holds(number_of(pointer)))) {
    const bool is_stale = number_of(pointer) - kHiddenStart < kHiddenBytes;
    return must_be_on_device || is_stale ? nullptr
                                         : static_cast<std::byte*>(const_cast<void*>(pointer));
  }
  const size_t room = region->start + region->bytes - number_of(pointer);
  return width <= room && height - 1 <= (room - width) / pitch ? region->host_of(number_of(pointer))
                                                               : nullptr;
}

void note_rows(const void* pointer, size_t pitch, size_t width, size_t height,
               Operation operation) {
  const Region* const region = allocation_at(pointer);
  if (work_observer == nullptr || region == nullptr || !region->holds(number_of(pointer))) return;
  for (size_t row = 0; row < height; ++row)
    work_observer->touch(*region, number_of(pointer) + row * pitch, width, operation);
  if (operation == Operation::kStore) ++memory_epoch;
}

void spend_on_device(std::size_t bytes, double sector_ns) {
  spend(Engine::kKernels, card().fill_us, static_cast<double>(bytes) / 32 * sector_ns / 1e3);
}

void spend_on_copy(const void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  const auto is_on_device = [&](const void* pointer, cudaMemcpyKind says_so) {
    if (kind != cudaMemcpyDefault) return kind == says_so || kind == cudaMemcpyDeviceToDevice;
    return number_of(pointer) - kHiddenStart < kHiddenBytes;
  };
  const bool inwards = is_on_device(to, cudaMemcpyHostToDevice);
  if (inwards && is_on_device(from, cudaMemcpyDeviceToHost))
    return spend_on_device(bytes, card().dram_read.sector + card().dram_write.sector);
  const bool is_pinned = allocation_at(inwards ? from : to) != nullptr;
  spend(inwards ? Engine::kToDevice : Engine::kToHost, card().copy_us,
        static_cast<double>(bytes) / 1e3 / (is_pinned ? card().pinned_gbs : card().pageable_gbs));
}

// As on a card, a side that the direction calls the host's may be any memory.
void copy_rows(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
               size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  tell_referee(Deed::kCopy, stream, nullptr, width * height);
  find_stream(stream);
  if (width == 0 || height == 0) return;
  require(width <= to_pitch && width <= from_pitch, cudaErrorInvalidPitchValue);
  const bool within_device = kind == cudaMemcpyDeviceToDevice;
  submit(stream, [=] {
    std::byte* const target =
        rows_at(to, to_pitch, width, height, within_device || kind == cudaMemcpyHostToDevice);
    const std::byte* const source =
        rows_at(from, from_pitch, width, height, within_device || kind == cudaMemcpyDeviceToHost);
    if (target == nullptr || source == nullptr) {
      misuse(
          "This copy fails: it overruns an allocation, or a pointer is not on the side that its "
          "direction says.",
          "The destination comes first, and the size is in bytes. Check what each call returns.");
    }
    spend_on_copy(to, from, width * height, kind);
    note_rows(from, from_pitch, width, height, Operation::kLoad);
    note_rows(to, to_pitch, width, height, Operation::kStore);
    for (size_t row = 0; row < height; ++row)
      std::memmove(target + row * to_pitch, source + row * from_pitch, width);
  });
  // A copy into pageable memory is complete when its call returns.
  if (allocation_at(to) == nullptr && find_stream(stream).capture == nullptr)
    synchronise_stream(stream);
}

void* within_symbol(const void* symbol, size_t offset, size_t bytes) {
  const Region* const variable = variable_of(symbol);
  if (variable == nullptr || offset > variable->bytes || bytes > variable->bytes - offset) {
    misuse(variable == nullptr ? "This is not a __device__ or __constant__ variable."
                               : "This copy overruns its symbol.",
           "Pass the variable itself, and the size in bytes.",
           variable == nullptr ? cudaErrorInvalidSymbol : cudaErrorInvalidValue);
  }
  return pointer_to(variable->start + offset);
}

cudaError_t and_wait(cudaError_t status) {
  return status != cudaSuccess ? status : cudaStreamSynchronize(nullptr);
}

}  // namespace
}  // namespace kwb::sim

using namespace kwb::sim;

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  return call([&] { copy_rows(to, to_pitch, from, from_pitch, width, height, kind, stream); });
}
cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                         size_t width, size_t height, cudaMemcpyKind kind) {
  return and_wait(cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, nullptr));
}
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}
cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return and_wait(cudaMemcpyAsync(to, from, bytes, kind, nullptr));
}
cudaError_t cudaMemcpyPeerAsync(void* to, int /*to_device*/, const void* from, int /*from_device*/,
                                size_t bytes, cudaStream_t stream) {
  return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream);
}
cudaError_t cudaMemcpyPeer(void* to, int /*to_device*/, const void* from, int /*from_device*/,
                           size_t bytes) {
  return cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToDevice);
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes,
                                    size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return call([&] {
    copy_rows(within_symbol(symbol, offset, bytes), bytes, from, bytes, bytes, 1, kind, stream);
  });
}
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return call([&] {
    copy_rows(to, bytes, within_symbol(symbol, offset, bytes), bytes, bytes, 1, kind, stream);
  });
}
cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  return and_wait(cudaMemcpyToSymbolAsync(symbol, from, bytes, offset, kind, nullptr));
}
cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                 cudaMemcpyKind kind) {
  return and_wait(cudaMemcpyFromSymbolAsync(to, symbol, bytes, offset, kind, nullptr));
}
cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return call([&] { answer(address, within_symbol(symbol, 0, 0)); });
}
cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return call([&] { answer(bytes, allocation_at(within_symbol(symbol, 0, 0))->bytes); });
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int byte, size_t width, size_t height,
                              cudaStream_t stream) {
  const cudaError_t status = call([&] {
    submit(stream, [=] {
      if (width == 0 || height == 0) return;
      std::byte* const target = width <= pitch ? rows_at(to, pitch, width, height, true) : nullptr;
      if (target == nullptr) {
        misuse("This cudaMemset fails: its range is not within one allocation.",
               "Pass device memory, and the size in bytes.");
      }
      spend_on_device(width * height, card().dram_write.sector);
      note_rows(to, pitch, width, height, Operation::kStore);
      for (size_t row = 0; row < height; ++row) std::memset(target + row * pitch, byte, width);
    });
  });
  tell_referee(Deed::kFill, stream);
  return status;
}
cudaError_t cudaMemset2D(void* to, size_t pitch, int byte, size_t width, size_t height) {
  const cudaError_t status = cudaMemset2DAsync(to, pitch, byte, width, height, nullptr);
  // It waits only if the host can see the memory.
  return number_of(to) - kHiddenStart < kHiddenBytes ? status : and_wait(status);
}
cudaError_t cudaMemsetAsync(void* to, int byte, size_t bytes, cudaStream_t stream) {
  return cudaMemset2DAsync(to, bytes, byte, bytes, 1, stream);
}
cudaError_t cudaMemset(void* to, int byte, size_t bytes) {
  return cudaMemset2D(to, bytes, byte, bytes, 1);
}
