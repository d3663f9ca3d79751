#pragma once

#include <benchmark/benchmark.h>

#include <cmath>
#include <ostream>
#include <sstream>
#include <string>
#include <vector>

namespace kwb::cli {

// Passes results on to one of Google Benchmark's reporters, less what does not belong in a
// published file or a name: the host's name, and suffixes such as "/manual_time".
class PlainReporter : public benchmark::BenchmarkReporter {
 public:
  PlainReporter(benchmark::BenchmarkReporter& inner, std::ostream& out, std::ostream& notes)
      : inner_(inner), out_(out) {
    inner_.SetErrorStream(&notes);
  }

  bool ReportContext(const Context& context) override {
    std::stringstream header;
    inner_.SetOutputStream(&header);
    const bool proceed = inner_.ReportContext(context);
    inner_.SetOutputStream(&out_);
    for (std::string line; std::getline(header, line);) {
      if (line.find("\"host_name\":") == std::string::npos) out_ << line << '\n';
    }
    return proceed;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    std::vector<Run> renamed = runs;
    for (Run& run : renamed) {
      run.run_name.iterations.clear();
      run.run_name.time_type.clear();
      // The variation of a counter that is always 0 is 0 / 0, and JSON has no NaN.
      for (auto& [name, counter] : run.counters) {
        if (!std::isfinite(counter.value)) counter.value = 0;
      }
      if (!std::isfinite(run.cpu_accumulated_time)) run.cpu_accumulated_time = 0;
      if (!std::isfinite(run.real_accumulated_time)) run.real_accumulated_time = 0;
    }
    inner_.ReportRuns(renamed);
    out_.flush();
  }

  void Finalize() override { inner_.Finalize(); }

 private:
  benchmark::BenchmarkReporter& inner_;
  std::ostream& out_;
};

}  // namespace kwb::cli
