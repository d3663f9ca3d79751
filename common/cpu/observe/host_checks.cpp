#include "common/cpu/observe/host_checks.hpp"

#include <atomic>
#include <cub/util_device.cuh>

#include "common/cpu/observe/sites.hpp"
#include "common/cpu/runtime/observation.hpp"

namespace kwb::cpu {
namespace {

// The hooks read this table from any thread and from within the C++ library, so it has no lock, and
// uses the compiler's atomics directly. Allocations beyond its size go unchecked.
struct DeviceArray {
  std::uintptr_t start;
  std::size_t bytes;  // 0 in a free entry
};
constexpr int kMostArrays = 64;
DeviceArray arrays[kMostArrays];
int arrays_used = 0;
bool enabled = false;
thread_local bool reporting = false;

void report(HazardKind kind, const std::string& message, const char* hint) {
  const std::lock_guard lock(launch_mutex());
  const SiteId site = SiteNumbers::of_host();
  Findings::get().add({kind, site, site, message, hint, "the same line"});
}

}  // namespace

void HostChecks::enable() { enabled = true; }

void HostChecks::check(const Access& access) {
  constexpr int kMostReports = 100;  // each needs a backtrace, which is slow
  static std::atomic<int> reports = 0;
  for (int i = __atomic_load_n(&arrays_used, __ATOMIC_ACQUIRE); i-- > 0;) {
    const std::size_t bytes = __atomic_load_n(&arrays[i].bytes, __ATOMIC_ACQUIRE);
    if (access.address - __atomic_load_n(&arrays[i].start, __ATOMIC_RELAXED) >= bytes) continue;
    if (reporting || in_library || current_block != nullptr) return;
    reporting = true;
    if (reports < kMostReports) {
      ++reports;
      report(HazardKind::kDevicePointer,
             std::string("Host code ") +
                 (access.operation == Operation::kLoad ? "reads" : "writes") +
                 " memory from cudaMalloc. With a GPU, the program crashes here.",
             "Copy with cudaMemcpy, or allocate with cudaMallocManaged.");
    }
    reporting = false;
    return;
  }
}

// The heap's lock is held, so writers take turns.
void observe_allocation(const Allocation& allocation, bool freed) {
  if (!enabled || allocation.type != cudaMemoryTypeDevice) return;
  for (int i = 0; i < kMostArrays; ++i) {
    DeviceArray& array = arrays[i];
    if (freed ? array.start != allocation.start || array.bytes == 0 : array.bytes != 0) continue;
    __atomic_store_n(&array.start, allocation.start, __ATOMIC_RELAXED);
    __atomic_store_n(&array.bytes, freed ? 0 : allocation.bytes, __ATOMIC_RELEASE);
    __atomic_store_n(&arrays_used, max(arrays_used, i + 1), __ATOMIC_RELEASE);
    return;
  }
}

void observe_misuse(const char* message, const char* hint) {
  if (enabled) report(HazardKind::kInvalidCall, message, hint);
}

}  // namespace kwb::cpu
