// What a request asks for, as a list: each variant, on each stage, of each input.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "common/harness/cli/request.hpp"

namespace kwb::cli {

struct Input {
  std::string name;  // a base name, never a path
  std::unique_ptr<Problem> problem;
};

struct Trial {
  const Input* input;
  const VariantInfo* variant;
  std::string stage;

  // What running it found.
  Verdict verdict{};
  std::string remark{};
  std::size_t scratch_bytes = 0;
  std::vector<double> milliseconds{};

  // "VARIANT/STAGE/INPUT".
  [[nodiscard]] std::string name() const;

  // A variant that declares its race is allowed wrong answers.
  [[nodiscard]] bool failed() const { return !verdict.passed() && variant->hazard.empty(); }
};

std::string builtin_input_name(const Chapter& chapter, std::size_t size);

std::vector<Input> load_inputs(const Chapter& chapter, const Request& request);

// Ordered by input, stage and variant. Throws InputError if the request leaves none.
std::vector<Trial> plan_trials(const Chapter& chapter, const Request& request,
                               const std::vector<Input>& inputs);

// Google Benchmark's filter: "all", an extended regular expression, or "-" and one that excludes.
void keep_matching(std::vector<Trial>& trials, const std::string& filter);

// Prints each failed trial's fault, and returns the exit status.
int report_failures(const std::vector<Trial>& trials);

}  // namespace kwb::cli
