#include "common/harness/cli/measure.hpp"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <limits>

#include "common/base/error.hpp"
#include "common/cuda/stopwatch.hpp"
#include "common/harness/backend.hpp"
#include "common/harness/cli/build_info.hpp"
#include "common/harness/cli/reporter.hpp"
#include "common/harness/verify.hpp"
#include "common/io/array_files.hpp"

namespace kwb::cli {
namespace {

constexpr int kDefaultRepetitions = 9;
constexpr const char* kResultFormat = "1";

// One repetition of a benchmark is one run of the operation. The first is preceded by a checked
// warm-up, which also sizes the scratch; the last is checked again.
class Runner {
 public:
  explicit Runner(std::size_t repetitions) : repetitions_(repetitions) {
    if (linked_backend() == Backend::kGpu) stopwatch_.emplace(stream_.get());
  }

  double read_bandwidth() { return stopwatch_ ? stopwatch_->read_bandwidth() : 0; }

  void repeat_once(Trial& trial, benchmark::State& state) {
    Problem& problem = *trial.input->problem;
    const Call call{*trial.variant, trial.stage, scratch_, stream_.get()};
    if (warm_ != &trial) {
      warm_ = &trial;
      scratch_ = Scratch();
      keep_worse(trial, verify(problem, call, kOtherPoison));
      trial.remark = problem.remark(call);
    }
    while (state.KeepRunning()) {
      set_up(problem, call);
      trial.milliseconds.push_back(time(problem, call));
      state.SetIterationTime(trial.milliseconds.back() / 1e3);
    }
    trial.scratch_bytes = scratch_.bytes();
    if (trial.milliseconds.size() == repetitions_) keep_worse(trial, check_result(problem, call));
    if (trial.failed()) state.SkipWithError(trial.verdict.first_fault.c_str());
    for (const auto& [name, value] : problem.counters(call)) state.counters[name] = value;
    add_counters(trial, state.counters);
  }

 private:
  double time(Problem& problem, const Call& call) {
    if (stopwatch_ && !call.variant.on_host) return stopwatch_->time([&] { problem.run(call); });
    const auto start = std::chrono::steady_clock::now();
    problem.run(call);
    const auto elapsed = std::chrono::steady_clock::now() - start;
    return std::chrono::duration<double, std::milli>(elapsed).count();
  }

  static void keep_worse(Trial& trial, const Verdict& verdict) {
    if (verdict.wrong >= trial.verdict.wrong) trial.verdict = verdict;
  }

  static void add_counters(const Trial& trial, benchmark::UserCounters& counters) {
    counters["scratch_bytes"] = static_cast<double>(trial.scratch_bytes);
    counters["wrong"] = static_cast<double>(trial.verdict.wrong);
    counters["step"] = trial.variant->step;
    counters["peer"] = trial.variant->role == Role::kPeer ? 1 : 0;
    counters["unsafe"] = trial.variant->hazard.empty() ? 0 : 1;
    counters["on_host"] = trial.variant->on_host ? 1 : 0;
  }

  std::size_t repetitions_;
  OwnedStream stream_;
  std::optional<Stopwatch> stopwatch_;
  Scratch scratch_;
  const Trial* warm_ = nullptr;
};

void describe_machine(const Chapter& chapter, double read_bandwidth) {
  const bool on_gpu = linked_backend() == Backend::kGpu;
  const DeviceInfo device = device_info();
  std::string ladder;
  for (const VariantInfo* variant : ladder_of(chapter.variants)) {
    ladder.append(ladder.empty() ? "" : ",").append(variant->name);
  }
  const std::map<std::string, std::string> context{
      {"kwb_format", kResultFormat},
      {"chapter", chapter.name},
      {"variants", ladder},
      {"default_input", builtin_input_name(chapter, chapter.default_size.gpu)},
      {"backend", on_gpu ? "gpu" : "cpu"},
      {"card", on_gpu ? device.name : "none: CPU backend times say nothing about a GPU"},
      {"driver", on_gpu ? "CUDA " + device.driver : "none"},
      {"toolkit", on_gpu ? "CUDA " + device.toolkit : "none"},
      {"read_bandwidth_gbs", fmt::format("{:.0f}", read_bandwidth)},
      {"peak_fp32_gflops", fmt::format("{:.0f}", on_gpu ? device.peak_fp32_gflops : 0)},
      {"commit", kCommit},
      {"build_type", kBuildType}};
  for (const auto& [key, value] : context) benchmark::AddCustomContext(key, value);
}

// Removes the flags that this file acts on itself.
Options take_flags(std::vector<std::string>& flags, std::initializer_list<std::string> names) {
  std::map<std::string, std::string> taken;
  std::erase_if(flags, [&](const std::string& flag) {
    const std::size_t equals = flag.find('=');
    const std::string name = flag.substr(0, equals);
    if (std::find(names.begin(), names.end(), name) == names.end()) return false;
    if (equals == std::string::npos) throw InputError("Write " + name + "=VALUE, with no space.");
    taken[name] = flag.substr(equals + 1);
    return true;
  });
  return Options(taken);
}

void initialise_library(std::vector<std::string>& words) {
  std::vector<char*> arguments;
  arguments.reserve(words.size());
  for (std::string& word : words) arguments.push_back(word.data());
  int count = static_cast<int>(arguments.size());
  // By itself the library exits with status 0 on a bad flag. From version 1.7 it can be told not
  // to.
  const auto refuse = [] {
    throw InputError("A --benchmark_ flag is unknown or has a bad value.");
  };
  [&](auto on_bad_flag) {
    if constexpr (requires { benchmark::Initialize(&count, arguments.data(), on_bad_flag); }) {
      benchmark::Initialize(&count, arguments.data(), on_bad_flag);
    } else {
      benchmark::Initialize(&count, arguments.data());
    }
  }(refuse);
  if (count > 1) throw InputError(std::string("Unknown flag ") + arguments[1] + ".");
}

}  // namespace

void measure(const Chapter& chapter, std::vector<Trial>& trials, Measurement measurement) {
  const Options own =
      take_flags(measurement.benchmark_flags,
                 {"--benchmark_repetitions", "--benchmark_out", "--benchmark_out_format",
                  "--benchmark_format", "--benchmark_filter"});
  // The library would match and list its own, longer names.
  keep_matching(trials, own.text("--benchmark_filter").value_or("all"));
  if (std::erase(measurement.benchmark_flags, "--benchmark_list_tests") +
          std::erase(measurement.benchmark_flags, "--benchmark_list_tests=true") >
      0) {
    for (const Trial& trial : trials) fmt::print("{}\n", trial.name());
    return;
  }
  const int repetitions = own.integer("--benchmark_repetitions", 1, std::numeric_limits<int>::max())
                              .value_or(kDefaultRepetitions);
  if (own.has("--benchmark_out")) measurement.json_file = own.text("--benchmark_out");
  const std::string format = own.text("--benchmark_format").value_or("console");
  if (own.text("--benchmark_out_format").value_or("json") != "json" ||
      (format != "console" && format != "json")) {
    throw InputError("Results are shown as console or json, and saved as json.");
  }

  // The library would empty the file at once; it is written here instead, whole, at the end.
  std::vector<std::string> words{
      "kwb-" + chapter.name, "--benchmark_out=/dev/null",
      fmt::format("--benchmark_display_aggregates_only={}", format == "console"),
      fmt::format("--benchmark_repetitions={}", repetitions)};
  words.insert(words.end(), measurement.benchmark_flags.begin(), measurement.benchmark_flags.end());
  initialise_library(words);

  Runner runner(repetitions);
  describe_machine(chapter, runner.read_bandwidth());
  for (Trial& trial : trials) {
    benchmark::RegisterBenchmark(trial.name().c_str(),
                                 [&](benchmark::State& state) { runner.repeat_once(trial, state); })
        ->UseManualTime()
        ->Iterations(1)
        ->Unit(benchmark::kMillisecond);
  }

  std::ostream nowhere(nullptr);
  std::ostringstream json;
  benchmark::JSONReporter json_reporter;
  PlainReporter saved(json_reporter, json, nowhere);
  benchmark::JSONReporter json_display;
  benchmark::ConsoleReporter console(benchmark::ConsoleReporter::OO_None);
  PlainReporter shown(
      format == "json" ? static_cast<benchmark::BenchmarkReporter&>(json_display) : console,
      measurement.show_runs ? std::cout : nowhere, measurement.show_runs ? std::cerr : nowhere);
  benchmark::RunSpecifiedBenchmarks(&shown, &saved);
  const bool passed = std::none_of(trials.begin(), trials.end(), std::mem_fn(&Trial::failed));
  if (measurement.json_file && passed && !json.str().empty()) {
    io::write_text(*measurement.json_file, json.str());
  }
}

}  // namespace kwb::cli
