// What the translator turns `<<<>>>` and `__shared__` into.
#pragma once

#include <stddef.h>

#include <type_traits>

#include "api.h"

namespace kwb::cpu {

struct LaunchShape {
  LaunchShape(dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t stream = nullptr)
      : grid(grid), block(block), shared_bytes(shared_bytes), stream(stream) {}

  dim3 grid;
  dim3 block;
  size_t shared_bytes;
  cudaStream_t stream;
};

struct LaunchSite {
  const char* kernel;  // as the launch spells it
  const char* file;
  int line;
};

struct Launch {
  LaunchShape shape;
  LaunchSite site;
  const void* function;  // null if only the arguments say which kernel is meant
  void (*run_thread)(const void* arguments);
  const void* arguments;
  size_t argument_bytes;
};

// Runs the whole grid before it returns. A failure is left for cudaGetLastError().
void run_grid(const Launch& launch);

template <class Kernel, class... Arguments>
void launch(const LaunchShape& shape, const LaunchSite& site, const void* function, Kernel kernel,
            Arguments... arguments) {
  auto call = [kernel, arguments...] { kernel(arguments...); };
  using Call = decltype(call);
#if __has_builtin(__builtin_clear_padding)
  // The runtime looks through the arguments for pointers of another device.
  if constexpr (std::is_trivially_copyable_v<Call>) __builtin_clear_padding(&call);
#endif
  const auto run_thread = [](const void* stored) { (*static_cast<const Call*>(stored))(); };
  run_grid({shape, site, function, run_thread, &call, sizeof call});
}

// Launches a kernel that is chosen by its arguments: an overload, or a template to be deduced.
template <class ByName>
struct DeducedLauncher {
  LaunchShape shape;
  LaunchSite site;
  ByName by_name;

  template <class... Arguments>
  void operator()(Arguments... arguments) const {
    launch(shape, site, nullptr, by_name, arguments...);
  }
};

// A kernel may take a reference, to managed memory.
template <class T>
struct Reference {
  Reference(T& object) : pointer(__builtin_addressof(object)) {}
  operator T&() const { return *pointer; }
  T* pointer;
};

// A card gets an object's bytes, and runs no copy constructor or destructor. The C++ ABI passes
// such an object as the address of a copy that the caller owns, so that copy can be plain bytes.
template <class T>
struct Bitwise {
  struct Bytes {
    alignas(T) unsigned char bytes[sizeof(T)];
  };
  Bitwise(const T& object) { __builtin_memcpy(&stored, __builtin_addressof(object), sizeof(T)); }
  operator Bytes() const { return stored; }
  Bytes stored;
};

template <class T>
struct Parameter {
  using Stored = T;
  using Received = T;
};
template <class T>
struct Parameter<T&> {
  using Stored = Reference<T>;
  using Received = T&;
};
template <class T>
requires(std::is_class_v<T> && !std::is_trivially_copy_constructible_v<T>) struct Parameter<T> {
  using Stored = Bitwise<T>;
  using Received = typename Bitwise<T>::Bytes&&;
};

// Launches a known function, so that NULL and {1, 2} convert as they do in a call.
template <class ByName, class... Parameters>
struct ExactLauncher : DeducedLauncher<ByName> {
  void (*function)(Parameters...);

  void operator()(Parameters... arguments) const {
    void* const address = reinterpret_cast<void*>(function);
    launch(this->shape, this->site, address,
           reinterpret_cast<void (*)(typename Parameter<Parameters>::Received...)>(address),
           typename Parameter<Parameters>::Stored(arguments)...);
  }

  template <class... Arguments>
  requires(sizeof...(Arguments) < sizeof...(Parameters))  // the rest have defaults
      void
      operator()(Arguments... arguments) const {
    launch(this->shape, this->site, reinterpret_cast<const void*>(function), this->by_name,
           arguments...);
  }
};

struct AddressOf {
  template <class... Parameters>
  auto operator()(void (*function)(Parameters...)) const {
    return function;
  }
};

template <class ByName, class... Parameters>
auto exact_launcher(const DeducedLauncher<ByName>& deduced, void (*function)(Parameters...)) {
  return ExactLauncher<ByName, Parameters...>{deduced, function};
}

template <class Address, class ByName>
auto launcher(const LaunchShape& shape, const LaunchSite& site, Address address, ByName by_name) {
  const DeducedLauncher<ByName> deduced{shape, site, by_name};
  if constexpr (std::is_invocable_v<Address, AddressOf>) {
    return exact_launcher(deduced, address(AddressOf{}));
  } else {
    return deduced;
  }
}

struct SharedDeclaration {
  const char* name;
  size_t bytes;
};

// A host thread runs one block at a time, so these addresses are the thread's for good.
void* static_shared(const SharedDeclaration& declaration);
void* dynamic_shared();

// Tells the runtime that a variable is in device memory.
struct Variable {
  Variable(const char* name, const volatile void* address, size_t bytes, bool constant);

  const char* name;
  bool constant;
};

void observe_return();

// Fails the launch if its blocks are larger than the kernel's __launch_bounds__.
void check_launch_bounds(unsigned most_threads, unsigned = 0, unsigned = 0);

}  // namespace kwb::cpu

#define KWB_CPU_VARIABLE(name, constant) \
  static const ::kwb::cpu::Variable kwb_variable_##name(#name, &name, sizeof name, constant)

// A thread that leaves by `return;` may miss later barriers; one that skips them may not.
#ifdef KWB_CPU_OBSERVED
#define KWB_CPU_RETURN \
  for (__builtin_is_constant_evaluated() ? void() : ::kwb::cpu::observe_return();;) return
#else
#define KWB_CPU_RETURN return
#endif

#define KWB_CPU_LAUNCH(shape, ...)                                       \
  ::kwb::cpu::launcher(                                                  \
      ::kwb::cpu::LaunchShape shape, {#__VA_ARGS__, __FILE__, __LINE__}, \
      [&](auto kwb_address) -> decltype(kwb_address(__VA_ARGS__)) {      \
        return kwb_address(__VA_ARGS__);                                 \
      },                                                                 \
      [&](const auto&... kwb_arguments) { __VA_ARGS__(kwb_arguments...); })

#define KWB_CPU_SHARED(name)                                                                     \
  static constexpr ::kwb::cpu::SharedDeclaration kwb_declared_##name{#name,                      \
                                                                     sizeof(kwb_shared_##name)}; \
  [[maybe_unused]] static thread_local kwb_shared_##name& name =                                 \
      *static_cast<kwb_shared_##name*>(::kwb::cpu::static_shared(kwb_declared_##name))

#define KWB_CPU_DYNAMIC_SHARED(name)                             \
  [[maybe_unused]] static thread_local kwb_shared_##name& name = \
      *static_cast<kwb_shared_##name*>(::kwb::cpu::dynamic_shared())
