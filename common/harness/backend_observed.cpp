#include "common/base/error.hpp"
#include "common/cpu/runtime/control.hpp"
#include "common/harness/backend.hpp"

namespace kwb {

Backend linked_backend() { return Backend::kObserved; }
void set_lane_seed(std::optional<std::uint64_t> seed) { cpu::set_lane_seed(seed); }
void set_memory_limit(std::optional<std::size_t> bytes) { cpu::set_memory_limit(bytes); }
std::vector<std::string> take_hazards() { return {}; }

int inspect(const Inspection& /*inspection*/) {
  throw Error("This program is not instrumented, so it cannot inspect.");
}

}  // namespace kwb
