#pragma once

#include "common/cuda/device.hpp"

namespace kwb {

// While one lives, what this thread allocates and frees becomes part of the graph that is being
// captured from `stream`: each launch of it has the memory for as long as it needs it. Whatever is
// allocated in that time must be freed in it, and nothing else.
class GraphMemory {
 public:
  explicit GraphMemory(Stream stream);
  ~GraphMemory();
  GraphMemory(const GraphMemory&) = delete;
  GraphMemory& operator=(const GraphMemory&) = delete;
};

bool is_capturing(Stream stream);

}  // namespace kwb
