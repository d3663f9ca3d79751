// Device memory: allocation under a limit, and copies that check their pointers.
#include <unistd.h>

#include <fstream>
#include <map>
#include <string>
#include <utility>

#include "common/cpu/runtime/block.hpp"
#include "common/cpu/runtime/control.hpp"
#include "common/cpu/runtime/observation.hpp"

namespace kwb::cpu {
namespace {

constexpr std::size_t kAlignment = 256;

struct Heap {
  std::mutex mutex;
  std::map<std::uintptr_t, Allocation> allocations;
  std::size_t used = 0;
  std::optional<std::size_t> limit;
};

Heap& heap() {
  static auto* const state = new Heap;  // outlives the static objects that hold memory
  return *state;
}

// The least of the machine's memory and the limits of this process's cgroup and its parents.
std::size_t available_memory() {
  auto least = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    for (std::string group = line.substr(line.rfind(':') + 1);; group.resize(group.rfind('/'))) {
      std::ifstream file(unified ? "/sys/fs/cgroup" + group + "/memory.max"
                                 : "/sys/fs/cgroup/memory" + group + "/memory.limit_in_bytes");
      if (std::size_t limit = 0; file >> limit) least = min(least, limit);
      if (group.find('/') == std::string::npos) break;
    }
  }
  return least;
}

cudaError_t misuse(const char* message, const char* hint) {
  observe_misuse(message, hint);
  return record(cudaErrorInvalidValue);
}

void refuse_in_kernel() {
  if (current_thread == nullptr) return;
  fputs(
      "The CPU backend does not support cudaMalloc or cudaFree in a kernel, or in the copying of a "
      "deduced kernel's arguments.\n",
      stderr);
  current_block->fail(*current_thread, cudaErrorNotSupported);
}

cudaError_t release(void* pointer, bool pinned) {
  refuse_in_kernel();
  if (pointer == nullptr) return cudaSuccess;
  {
    const std::scoped_lock lock(launch_mutex(), heap().mutex);
    const auto found = heap().allocations.find(reinterpret_cast<std::uintptr_t>(pointer));
    if (found != heap().allocations.end() && found->second.variable == nullptr &&
        (found->second.type == cudaMemoryTypeHost) == pinned) {
      observe_allocation(found->second, true);
      heap().used -= found->second.bytes;
      heap().allocations.erase(found);
      free(static_cast<char*>(pointer) - Allocation::kGap);
      return cudaSuccess;
    }
  }
  return misuse(
      "This frees a pointer that is not the start of a live allocation of its kind.",
      "Free each allocation once: cudaMalloc's by cudaFree, cudaMallocHost's by cudaFreeHost.");
}

enum class Side { kHost, kDevice, kEither };

bool is_valid(const void* pointer, size_t pitch, size_t width, size_t height, Side side) {
  const auto allocation = find_allocation(pointer);
  // A host variable may start where a device variable ends.
  if (allocation && allocation->variable != nullptr && side != Side::kDevice) return true;
  if (!allocation) return pointer != nullptr && side != Side::kDevice;
  if (side == Side::kHost && allocation->type == cudaMemoryTypeDevice) return false;
  const size_t room =
      allocation->start + allocation->bytes - reinterpret_cast<std::uintptr_t>(pointer);
  return width <= room && height - 1 <= (room - width) / pitch;
}

}  // namespace

void set_memory_limit(std::optional<std::size_t> bytes) {
  const std::lock_guard lock(heap().mutex);
  heap().limit = bytes;
}

std::size_t memory_limit() {
  // The other half is for the host's copies of inputs and results.
  static const std::size_t standard = available_memory() / 2;
  const std::lock_guard lock(heap().mutex);
  return heap().limit.value_or(standard);
}

cudaError_t allocate(void** pointer, size_t bytes, cudaMemoryType type) {
  refuse_in_kernel();
  if (pointer == nullptr) return record(cudaErrorInvalidValue);
  *pointer = nullptr;
  if (bytes == 0) return cudaSuccess;
  const std::size_t limit = min(memory_limit(), SIZE_MAX / 2);
  const std::lock_guard lock(heap().mutex);
  void* memory = nullptr;
  if (bytes > limit || heap().used > limit - bytes ||
      posix_memalign(&memory, kAlignment, bytes + 2 * Allocation::kGap) != 0) {
    return record(cudaErrorMemoryAllocation);
  }
  *pointer = static_cast<char*>(memory) + Allocation::kGap;
  const auto start = reinterpret_cast<std::uintptr_t>(*pointer);
  heap().allocations[start] = {start, bytes, type, current_device()};
  observe_allocation(heap().allocations[start], false);
  heap().used += bytes;
  return cudaSuccess;
}

Variable::Variable(const char* name, const volatile void* address, size_t bytes, bool constant)
    : name(name), constant(constant) {
  Thread* const thread = std::exchange(current_thread, nullptr);
  {
    const std::lock_guard lock(heap().mutex);
    const auto start = reinterpret_cast<std::uintptr_t>(address);
    heap().allocations[start] = {start, bytes, cudaMemoryTypeManaged, 0, this};
  }
  current_thread = thread;
}

std::optional<Allocation> find_allocation(const void* address) {
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  const std::lock_guard lock(heap().mutex);
  auto after = heap().allocations.upper_bound(number);
  if (after == heap().allocations.begin()) return std::nullopt;
  const Allocation& found = (--after)->second;
  return number - found.start <= found.bytes ? std::optional(found) : std::nullopt;
}

std::vector<Allocation> allocations() {
  const std::lock_guard lock(heap().mutex);
  std::vector<Allocation> all;
  all.reserve(heap().allocations.size());
  for (const auto& [start, allocation] : heap().allocations) all.push_back(allocation);
  return all;
}

bool is_on_other_device(const void* address) {
  const auto found = find_allocation(address);
  return found && found->type == cudaMemoryTypeDevice && !can_reach(found->device);
}

void free_all(int device) {
  for (const Allocation& allocation : allocations()) {
    if (allocation.device != device || allocation.variable != nullptr) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    release(reinterpret_cast<void*>(allocation.start), allocation.type == cudaMemoryTypeHost);
  }
}

cudaError_t copy_symbol(void* to, const void* from, size_t bytes, size_t offset, size_t size) {
  if (offset > size || bytes > size - offset) {
    return misuse("This copy overruns its symbol.",
                  "Pass the variable itself, and the size in bytes.");
  }
  memmove(to, from, bytes);
  return take_kernel_failure();
}

}  // namespace kwb::cpu

using namespace kwb::cpu;

cudaError_t cudaFree(void* pointer) { return release(pointer, false); }
cudaError_t cudaFreeHost(void* pointer) { return release(pointer, true); }

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  *total = memory_limit();
  const std::lock_guard lock(heap().mutex);
  *free = *total - min(*total, heap().used);
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  void* const address = const_cast<void*>(pointer);
  *attributes = {cudaMemoryTypeUnregistered, -2, nullptr, address};
  if (const auto found = find_allocation(pointer)) {
    *attributes = {found->type, found->device, address,
                   found->type == cudaMemoryTypeDevice ? nullptr : address};
  }
  return cudaSuccess;
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  if (!find_stream(stream)) return record(cudaErrorInvalidResourceHandle);
  if (width == 0 || height == 0) return cudaSuccess;
  if (width > to_pitch || width > from_pitch) return record(cudaErrorInvalidPitchValue);
  const auto side = [&](cudaMemcpyKind across) {
    if (kind == cudaMemcpyDefault) return Side::kEither;
    return kind == across || kind == cudaMemcpyDeviceToDevice ? Side::kDevice : Side::kHost;
  };
  if (!is_valid(to, to_pitch, width, height, side(cudaMemcpyHostToDevice)) ||
      !is_valid(from, from_pitch, width, height, side(cudaMemcpyDeviceToHost))) {
    return misuse(
        "This copy fails: it overruns an allocation, or a pointer is not on the side that its "
        "direction says.",
        "The destination comes first, and the size is in bytes. Check what each call returns.");
  }
  for (size_t row = 0; row < height; ++row) {
    memmove(static_cast<char*>(to) + row * to_pitch,
            static_cast<const char*>(from) + row * from_pitch, width);
  }
  return cudaSuccess;
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                         size_t width, size_t height, cudaMemcpyKind kind) {
  const cudaError_t status = cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind);
  return status != cudaSuccess ? status : take_kernel_failure();
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int byte, size_t width, size_t height,
                              cudaStream_t stream) {
  if (!find_stream(stream)) return record(cudaErrorInvalidResourceHandle);
  if (width == 0 || height == 0) return cudaSuccess;
  if (width > pitch || !is_valid(to, pitch, width, height, Side::kDevice)) {
    return misuse("This cudaMemset fails: its range is not within one allocation.",
                  "Pass device memory, and the size in bytes.");
  }
  for (size_t row = 0; row < height; ++row)
    memset(static_cast<char*>(to) + row * pitch, byte, width);
  return cudaSuccess;
}
