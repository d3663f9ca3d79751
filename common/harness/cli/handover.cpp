#include "common/harness/cli/handover.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "common/base/error.hpp"
#include "common/harness/backend.hpp"

namespace kwb::cli {
namespace {

[[noreturn]] void become(const Chapter& chapter, const std::string& backend, char** argv) {
  const auto program = install_prefix() / "libexec/kwb" / ("kwb-" + chapter.name + "-" + backend);
  execv(program.c_str(), argv);
  throw InputError(fmt::format("This needs {}, which cannot be started: {}.", program.string(),
                               std::generic_category().message(errno)));
}

bool gpu_is_usable() {
  try {
    require_device();
    return true;
  } catch (const NoDevice& reason) {
    fmt::print(stderr, "{} Using the CPU backend.\n", reason.what());
    return false;
  }
}

}  // namespace

std::filesystem::path install_prefix() {
  const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const auto above = folder.parent_path();
  return above.filename() == "libexec" ? above.parent_path() : above;
}

void enter_backend(const Chapter& chapter, const Request& request, char** argv) {
  const Backend linked = linked_backend();
  const bool inspects = request.command == "inspect";
  const bool needs_cpu =
      inspects || request.command == "input" || request.seed || request.memory_limit;
  if (request.backend == "gpu") {
    if (needs_cpu) throw InputError("inspect, --seed and --memory-limit need the CPU backend.");
    if (linked != Backend::kGpu) {
      throw NoDevice("This build has no GPU backend: it was made without nvcc.");
    }
    require_device();
  } else if (inspects) {
    if (linked != Backend::kObserved) become(chapter, "observed", argv);
  } else if (linked == Backend::kGpu) {
    if (needs_cpu || request.backend == "cpu" || !gpu_is_usable()) become(chapter, "cpu", argv);
  }
  set_lane_seed(request.seed);
  if (request.memory_limit) set_memory_limit(request.memory_limit);
}

std::string backend_label() {
  return linked_backend() == Backend::kGpu ? device_info().name + " (GPU)" : "CPU backend";
}

}  // namespace kwb::cli
