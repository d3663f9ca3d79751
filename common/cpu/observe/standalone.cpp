#include "common/cpu/observe/standalone.hpp"

#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "common/cpu/observe/host_checks.hpp"
#include "common/cpu/report/findings.hpp"
#include "common/cpu/runtime/control.hpp"

namespace kwb::cpu {
namespace {

constexpr const char* kJson = "KWB_INSPECT_JSON";
constexpr const char* kText = "KWB_INSPECT_TEXT";

bool is_wanted() { return std::getenv(kJson) != nullptr || std::getenv(kText) != nullptr; }

void write(const char* file, const std::string& text) {
  if (!(std::ofstream(file) << text << std::flush)) std::perror(file);
}

}  // namespace

bool start_standalone_report() {
  if (!is_wanted()) return false;
  const char* const threads = std::getenv("KWB_INSPECT_THREADS");
  Findings::get().most_counted_threads =
      threads != nullptr ? std::strtoull(threads, nullptr, 10) : Findings::kUsualCountedThreads;
  HostChecks::enable();
  std::atexit(finish_standalone_report);
  return true;
}

void finish_standalone_report() {
  if (!is_wanted()) return;
  Report report = Findings::get().take_report();
  report.seed = lane_seed();
  if (const char* file = std::getenv(kJson)) write(file, to_json(report));
  if (const char* file = std::getenv(kText)) {
    const std::string summary = report.kernels.size() == 1 ? "" : summary_text(report) + "\n";
    write(file, annotated_source(report) + summary + hazards_text(report));
  }
}

}  // namespace kwb::cpu
