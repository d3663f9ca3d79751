#include "common/harness/cli/trial.hpp"

#include <fmt/format.h>
#include <regex.h>

#include <algorithm>

#include "common/base/error.hpp"
#include "common/harness/backend.hpp"

namespace kwb::cli {
namespace {

std::size_t default_size(const Chapter& chapter) {
  if (linked_backend() == Backend::kGpu) return chapter.default_size.gpu;
  return linked_backend() == Backend::kCpu ? chapter.default_size.cpu
                                           : chapter.default_size.inspect;
}

// "scans/garden.ply", "garden/" and, from inside that folder, "." all give "garden".
std::string base_name(const std::filesystem::path& given) {
  std::filesystem::path path = std::filesystem::absolute(given).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  return (std::filesystem::is_directory(path) ? path.filename() : path.stem()).string();
}

bool contains(const std::vector<std::string>& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

std::vector<std::string> all_stages(const Problem& problem, const VariantList& variants) {
  std::vector<std::string> stages;
  for (const VariantInfo* variant : variants) {
    for (const std::string& stage : problem.stages(*variant)) {
      if (!contains(stages, stage)) stages.push_back(stage);
    }
  }
  return stages;
}

std::vector<std::string> chosen_stages(const Problem& problem, const VariantList& variants,
                                       const Request& request) {
  std::vector<std::string> stages = all_stages(problem, variants);
  if (stages.empty()) {
    throw InputError(fmt::format("Variant {} does not apply to this input with these options.",
                                 request.variant.value_or("best")));
  }
  if (!request.stage) return stages;
  if (contains(stages, *request.stage)) return {*request.stage};
  std::string names;
  for (const std::string& stage : stages) names += (names.empty() ? "" : ", ") + stage;
  throw InputError(
      fmt::format("There is no stage '{}' here. Choose from {}.", *request.stage, names));
}

}  // namespace

std::string Trial::name() const {
  return fmt::format("{}/{}/{}", variant->name, stage, input->name);
}

std::string builtin_input_name(const Chapter& chapter, std::size_t size) {
  return fmt::format("{}-{}", chapter.builtin_name, size);
}

std::vector<Input> load_inputs(const Chapter& chapter, const Request& request) {
  std::vector<std::size_t> sizes = request.sizes;
  if (request.command != "bench" && !sizes.empty() && !request.inputs.empty()) {
    throw InputError("--size scales the built-in input, and cannot go with an INPUT.");
  }
  if (request.sweep) {
    sizes.insert(sizes.end(), chapter.sweep_sizes.begin(), chapter.sweep_sizes.end());
  }
  if (sizes.empty() && request.inputs.empty()) sizes.push_back(default_size(chapter));

  std::vector<Input> inputs;
  const auto add = [&](const std::string& name, std::unique_ptr<Problem> problem) {
    if (std::any_of(inputs.begin(), inputs.end(),
                    [&](auto& other) { return other.name == name; })) {
      throw InputError(fmt::format("Two inputs would both be called {} in the results.", name));
    }
    inputs.push_back({name, std::move(problem)});
  };
  for (const std::size_t size : sizes) {
    add(builtin_input_name(chapter, size), chapter.builtin(size, request.options));
  }
  for (const std::string& path : request.inputs) {
    auto problem = chapter.load(path, request.options);
    add(base_name(path), std::move(problem));
  }
  return inputs;
}

std::vector<Trial> plan_trials(const Chapter& chapter, const Request& request,
                               const std::vector<Input>& inputs) {
  const VariantList asked = request.variant
                                ? VariantList{&find_variant(chapter.variants, *request.variant)}
                                : chapter.variants;
  std::vector<Trial> trials;
  for (const Input& input : inputs) {
    const VariantList variants = input.problem->resolve(asked);
    for (const std::string& stage : chosen_stages(*input.problem, variants, request)) {
      for (const VariantInfo* variant : variants) {
        if (contains(input.problem->stages(*variant), stage)) {
          trials.push_back({&input, variant, stage});
        }
      }
    }
  }
  return trials;
}

void keep_matching(std::vector<Trial>& trials, const std::string& filter) {
  if (filter.empty() || filter == "all") return;
  const bool excludes = filter.starts_with('-');
  regex_t pattern;
  if (regcomp(&pattern, filter.c_str() + (excludes ? 1 : 0), REG_EXTENDED | REG_NOSUB) != 0) {
    throw InputError(
        fmt::format("--benchmark_filter takes a regular expression, not '{}'.", filter));
  }
  std::erase_if(trials, [&](const Trial& trial) {
    return (regexec(&pattern, trial.name().c_str(), 0, nullptr, 0) == 0) == excludes;
  });
  regfree(&pattern);
  if (trials.empty()) throw InputError(fmt::format("No benchmark matches '{}'.", filter));
}

int report_failures(const std::vector<Trial>& trials) {
  int status = kSuccess;
  std::fflush(stdout);
  for (const Trial& trial : trials) {
    if (!trial.failed()) continue;
    fmt::print(stderr, "{} is wrong on {} ({}): {}\n", trial.variant->name, trial.input->name,
               trial.stage, trial.verdict.first_fault);
    status = kFailedCheck;
  }
  return status;
}

}  // namespace kwb::cli
