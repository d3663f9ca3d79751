#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/harness/cli/trial.hpp"

namespace kwb::cli {

struct Measurement {
  std::vector<std::string> benchmark_flags;
  std::optional<std::string> json_file;  // written only if every check passes
  bool show_runs = false;
};

// Times and checks the trials under Google Benchmark, and fills in what each found.
void measure(const Chapter& chapter, std::vector<Trial>& trials, Measurement measurement);

}  // namespace kwb::cli
