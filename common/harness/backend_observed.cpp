#include <fmt/format.h>

#include "common/base/error.hpp"
#include "common/cpu/report/findings.hpp"
#include "common/cpu/runtime/control.hpp"
#include "common/harness/backend.hpp"
#include "common/harness/verify.hpp"
#include "common/io/array_files.hpp"

namespace kwb {
namespace {

// Counts the stage's timed work alone, but finds hazards in its set-up too. Returns what is wrong
// with the result, if anything.
std::string observe(const Inspection& inspection, const VariantInfo& variant) {
  cpu::Findings& findings = cpu::Findings::get();
  findings.variant = variant.name;
  const OwnedStream stream;
  Scratch scratch;
  const Call call{variant, inspection.stage, scratch, stream.get()};
  try {
    findings.most_counted_threads = 0;
    set_up(inspection.problem, call);
    findings.most_counted_threads = cpu::Findings::kUsualCountedThreads;
    inspection.problem.run(call);
    findings.most_counted_threads = 0;
    const Verdict verdict = check_result(inspection.problem, call);
    if (verdict.passed()) return "";
    return fmt::format("{} is WRONG in {} of {} answers. The first: {}\n", variant.name,
                       verdict.wrong, verdict.checked, verdict.first_fault);
  } catch (const DeviceError& error) {
    return fmt::format("{} FAILED: {}\n", variant.name, error.what());
  }
}

}  // namespace

Backend linked_backend() { return Backend::kObserved; }
void set_lane_seed(std::optional<std::uint64_t> seed) { cpu::set_lane_seed(seed); }
void set_memory_limit(std::optional<std::size_t> bytes) { cpu::set_memory_limit(bytes); }

std::vector<std::string> take_hazards() {
  std::vector<std::string> lines;
  for (const cpu::Hazard& hazard : cpu::Findings::get().take_hazards()) {
    lines.push_back(one_line(hazard));
  }
  return lines;
}

int inspect(const Inspection& inspection) {
  const std::optional<std::uint64_t> seed = cpu::lane_seed();
  fmt::print("{}: {}\nStage: {}\nLanes: {}\n\n", inspection.input_name,
             inspection.problem.describe(), inspection.stage,
             seed ? fmt::format("in the order of seed {}", *seed) : "in lockstep");
  std::fflush(stdout);
  std::string faults;
  for (const VariantInfo* variant : inspection.variants) faults += observe(inspection, *variant);

  cpu::Report report = cpu::Findings::get().take_report();
  report.input = inspection.input_name;
  report.stage = inspection.stage;
  report.seed = seed;
  const bool alone = inspection.variants.size() == 1;
  fmt::print("{}{}\nCUB's sorts and scans are not counted.{}\n\n{}{}",
             alone ? annotated_source(report) : "", summary_text(report),
             alone ? "" : " --variant NAME shows one variant line by line.", hazards_text(report),
             faults);
  if (inspection.json_file) io::write_text(*inspection.json_file, to_json(report));
  return report.hazards.empty() && faults.empty() ? 0 : 1;
}

}  // namespace kwb
