// Where instrumented code enters the observed runtime.
#include "common/cpu/runtime/hooks.hpp"

#include <utility>

#include "common/cpu/observe/host_checks.hpp"
#include "common/cpu/observe/standalone.hpp"
#include "common/cpu/observe/watcher.hpp"

namespace kwb::cpu {
namespace {

// Here, because every instrumented program links this file.
const bool standalone = start_standalone_report();

// Apart, so that the many accesses to local variables do not pay for its registers.
[[gnu::noinline]] void pass_on(Site site, std::uintptr_t address, std::size_t bytes, unsigned width,
                               unsigned kind) {
  const Access access{address, bytes, width, (kind & 1) != 0 ? Operation::kStore : Operation::kLoad,
                      (kind & 2) != 0};
  Thread* const thread = current_thread;
  if (thread == nullptr) {
    HostChecks::check(access);
  } else if (bytes != 0 && !Watcher::current().ignores(*thread, address)) {
    Watcher::current().access(*thread, site, access);
  }
}

[[gnu::always_inline]] inline void on_access(Site site, const void* pointer, std::size_t bytes,
                                             unsigned width, bool is_write, bool is_volatile) {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  const Thread* const thread = current_thread;
  if (thread != nullptr ? thread->fiber->holds(address) : !standalone) return;
  pass_on(site, address, bytes, width, (is_write ? 1 : 0) | (is_volatile ? 2 : 0));
}

// Clang copies a struct with memcpy(), a float4 too.
void on_copy(Site site, void* to, const void* from, std::size_t bytes) {
  const unsigned width = bytes == 8 || bytes == 16 ? bytes : 0;
  if (from != nullptr) on_access(site, from, bytes, width, false, false);
  on_access(site, to, bytes, width, true, false);
}

void on_allocation(Site site) {
  if (Thread* const thread = std::exchange(current_thread, nullptr)) {
    Watcher::current().stop(*thread, site, HazardKind::kUnsupported, cudaErrorNotSupported,
                            "calls malloc or new, which inspect does not support in a kernel",
                            "Allocate with cudaMalloc before the launch.");
  }
}

}  // namespace

void observe_return() {
  if (current_thread != nullptr) Watcher::current().note_return(*current_thread);
}

}  // namespace kwb::cpu

using namespace kwb::cpu;

#define KWB_OBSERVE(...) on_access(KWB_CALLER, __VA_ARGS__)
KWB_ACCESS_HOOKS(KWB_OBSERVE)

// The first fields of what -fsanitize=alignment passes.
struct TypeMismatch {
  const char* file;
  unsigned line, column;
  const void* type;
  unsigned char log2_alignment;
};

KWB_HOOK void __ubsan_handle_type_mismatch_v1(const TypeMismatch* check, std::uintptr_t address) {
  if (current_thread == nullptr || Watcher::current().ignores(*current_thread, address)) return;
  Watcher::current().misaligned(*current_thread, KWB_CALLER, address, 1U << check->log2_alignment);
}

// The linker's --wrap sends calls of NAME to __wrap_NAME, and those of __real_NAME to NAME.
extern "C" {
void* __real_memmove(void* to, const void* from, size_t bytes);
void* __real_memset(void* to, int byte, size_t bytes);
void* __real_malloc(size_t bytes);
void* __real__Znwm(size_t bytes);
void* __real__Znam(size_t bytes);
[[noreturn]] void __real___assert_fail(const char* test, const char* file, unsigned line,
                                       const char* function);
}

#define KWB_COPY_HOOK(name)                                              \
  KWB_HOOK void* name(void* to, const void* from, size_t bytes) {        \
    if (current_thread != nullptr) on_copy(KWB_CALLER, to, from, bytes); \
    return __real_memmove(to, from, bytes);                              \
  }
#define KWB_FILL_HOOK(name)                                                 \
  KWB_HOOK void* name(void* to, int byte, size_t bytes) {                   \
    if (current_thread != nullptr) on_copy(KWB_CALLER, to, nullptr, bytes); \
    return __real_memset(to, byte, bytes);                                  \
  }
// NOLINTBEGIN(bugprone-macro-parentheses): these are definitions
#define KWB_ALLOCATION_HOOK(name)              \
  KWB_HOOK void* __wrap_##name(size_t bytes) { \
    on_allocation(KWB_CALLER);                 \
    return __real_##name(bytes);               \
  }
// NOLINTEND(bugprone-macro-parentheses)
KWB_COPY_HOOK(__wrap_memcpy)
KWB_COPY_HOOK(__wrap_memmove)
KWB_COPY_HOOK(__tsan_memcpy)
KWB_COPY_HOOK(__tsan_memmove)
KWB_FILL_HOOK(__wrap_memset)
KWB_FILL_HOOK(__tsan_memset)
KWB_ALLOCATION_HOOK(malloc)
KWB_ALLOCATION_HOOK(_Znwm)  // new
KWB_ALLOCATION_HOOK(_Znam)  // new[]

KWB_HOOK void __wrap___assert_fail(const char* test, const char* file, unsigned line,
                                   const char* function) {
  Thread* const thread = std::exchange(current_thread, nullptr);
  if (thread == nullptr) {
    finish_standalone_report();  // abort() would skip it
    __real___assert_fail(test, file, line, function);
  }
  Watcher::current().stop(*thread, KWB_CALLER, HazardKind::kFailedAssertion, cudaErrorAssert,
                          std::string("finds `") + test + "` false",
                          "The kernel stops here, as it does on a GPU.");
}
