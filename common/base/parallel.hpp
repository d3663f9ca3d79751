#pragma once

#include <cstddef>
#include <functional>

namespace kwb {

// Calls `work(begin, end)` on all cores, for ranges that together cover [0, count) once.
// The first exception is rethrown.
void parallel_for(std::size_t count, const std::function<void(std::size_t, std::size_t)>& work);

}  // namespace kwb
