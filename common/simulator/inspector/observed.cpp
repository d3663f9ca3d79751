// The observed runtime: each launch runs under the hazard finder, the counter and the predictor.
#include <execinfo.h>

#include <cstring>

#include "common/base/random.hpp"
#include "common/base/text.hpp"
#include "common/simulator/counters/counter.hpp"
#include "common/simulator/hazards/finder.hpp"
#include "common/simulator/inspector/savings.hpp"
#include "common/simulator/inspector/standalone.hpp"
#include "common/simulator/runtime/observation.hpp"
#include "common/simulator/runtime/state.hpp"
#include "common/simulator/timing/predictor.hpp"

namespace kwb::sim {
namespace {

// Keeps what a launch overwrites in global memory, and puts it back.
class Undo : public Observer {
 public:
  ~Undo() override {
    for (auto old = olds_.rbegin(); old != olds_.rend(); ++old)
      std::memcpy(old->at, old->bytes.data(), old->count);
  }

  void before_access(const Warp& /*warp*/, const Request& request) override {
    if (request.operation == Operation::kLoad) return;
    for (const int lane : LanesOf{request.lanes}) {
      if (request.regions[lane] == nullptr || request.regions[lane]->space == Space::kShared)
        continue;
      Old& old = olds_.emplace_back(Old{request.host[lane], request.bytes, {}});
      std::memcpy(old.bytes.data(), old.at, old.count);
    }
  }

 private:
  struct Old {
    std::byte* at;
    int count;
    std::array<std::byte, 16> bytes;
  };
  std::vector<Old> olds_;
};

// The optimiser hides some faults, so a launch is first tried in unoptimised code, and undone.
// That is many times slower, and so each trial, and all of a kernel's trials, have a budget.
void try_unoptimised(const Launch& real, Kernel& kernel, const Origin& origin) {
  constexpr std::uint64_t kEach = 1 << 18;
  constexpr std::uint64_t kAll = 1 << 21;
  if (real.program->is_librarys || kernel.instructions_tried >= kAll ||
      kernel.unoptimised() == nullptr)
    return;
  Reporter reporter;
  HazardFinder finder(reporter);
  Undo undo;
  Launch trial = real;
  trial.program = kernel.unoptimised();
  trial.seed.reset();
  trial.observers = {&finder, &undo};
  trial.printed = nullptr;
  trial.trial_instructions = kEach;
  const Outcome outcome = run_grid(trial);
  kernel.instructions_tried += outcome.instructions;
  // What ends a trial ends the real run too, if it matters.
  for (const Finding& finding : reporter.findings())
    Findings::get().add(finding, real.program->name, origin.stack, true);
}

// Not in a lab, whose budgets are exact, or if all blocks are asked for.
bool may_save_work() {
  return work_observer != nullptr &&
         Findings::get().most_counted_threads == Findings::kUsualCountedThreads;
}

// Runs the blocks from `next` on at full speed, but for one in each round that the recorder needs,
// or all if they are uneven. All observers see the last, where overruns are likeliest.
Outcome finish_huge_launch(const Launch& launch, std::uint64_t next, const Recorder* recorder) {
  Outcome outcome;
  const auto run_until = [&](std::uint64_t end, const std::vector<Observer*>& observers) {
    if (end <= next || outcome.fault || interrupted != 0) return;
    Launch part = launch;
    part.has_seen_enough = nullptr;
    part.observers = observers;
    if (observers.empty()) part.tracer = nullptr;
    part.first_block = std::exchange(next, end);
    part.end_block = end;
    outcome = run_grid(part);
  };
  const std::uint64_t last = launch.end_block - 1;
  const std::uint64_t each = launch.card.multiprocessors;
  for (std::uint64_t round = (next + each - 1) / each; recorder && round < last / each; ++round) {
    if (recorder->are_blocks_uneven()) break;
    run_until(round * each + Random(round).below(each), {});
    run_until(next + 1, {launch.tracer});
  }
  if (recorder != nullptr && recorder->are_blocks_uneven()) run_until(last, {launch.tracer});
  run_until(last, {});
  run_until(last + 1, launch.observers);
  return outcome;
}

void note_huge_launch(std::uint64_t watched_blocks, const Origin& origin) {
  Findings::get().add_note("huge",
                           "This launch is so long that only its first " +
                               with_commas(watched_blocks) +
                               " blocks and its last were watched. Its counts are scaled up from "
                               "those. --all-blocks watches all.",
                           origin.stack);
  for (const std::uint64_t start : Ledger::get().written()) Ledger::get().take_as_written(start);
}

bool is_cut_short(const Launch& launch, const Outcome& outcome) {
  return !outcome.fault && interrupted == 0 && outcome.next_block < launch.end_block;
}

// A launch of few blocks leaves room for those of other streams.
void spend_on_launch(const Launch& launch, const Prediction& prediction) {
  const Card& card = launch.card;
  spend(Engine::kKernels, card.next_launch_us,
        std::max(0.0, prediction.time - card.timed_launch_us),
        std::min(1.0, static_cast<double>(volume(launch.grid)) / card.multiprocessors));
}

// No hazards are sought. The time is wanted, if even that, and perhaps the counts that explain it.
Outcome only_predict(Launch& launch, Kernel& kernel, const Origin& origin) {
  if (!keeps_time()) return run_grid(launch);
  Predictor predictor(launch, kernel);
  Gauge gauge;
  launch.observers = {launch.tracer = &predictor.recorder(), &gauge};
  Findings& findings = Findings::get();
  std::optional<Counter> counter;
  if (findings.most_counted_threads != 0)
    launch.observers.push_back(&counter.emplace(launch, findings.most_counted_threads));
  if (launch.grid_barrier == 0) launch.has_seen_enough = &gauge.is_huge;
  Outcome outcome = run_grid(launch);
  if (is_cut_short(launch, outcome))
    outcome = finish_huge_launch(launch, outcome.next_block, &predictor.recorder());
  const Prediction prediction = predictor.prediction();
  spend_on_launch(launch, prediction);
  if (!counter) return outcome;

  if (outcome.fault) findings.add({*outcome.fault}, launch.program->name, origin.stack);
  CountedLaunch counted = counter->totals(!outcome.fault);
  counted.prediction = prediction;
  findings.add(launch, counted, origin.stack, origin.stream, origin.device);
  return outcome;
}

Outcome watch(Launch& launch, Kernel& kernel, const Origin& origin, Series& series) {
  try_unoptimised(launch, kernel, origin);
  Findings& findings = Findings::get();
  Reporter reporter;
  HazardFinder finder(reporter);
  std::optional<Counter> counter;
  Gauge gauge;
  launch.observers = {&finder};
  if (findings.most_counted_threads != 0) {
    launch.observers.push_back(&counter.emplace(launch, findings.most_counted_threads));
    launch.keeps_requests_whole = true;
  }
  if (work_observer != nullptr) {
    Ledger::get().begin_launch(*launch.program, origin.stack);
    launch.observers.insert(launch.observers.end(), {&Ledger::get(), &gauge});
  }
  std::optional<Predictor> predictor;
  if (keeps_time()) {
    launch.observers.push_back(launch.tracer = &predictor.emplace(launch, kernel).recorder());
  }
  if (may_save_work() && launch.grid_barrier == 0) launch.has_seen_enough = &gauge.is_huge;
  Outcome outcome = run_grid(launch);
  const bool is_huge = is_cut_short(launch, outcome);
  if (is_huge) {
    note_huge_launch(outcome.next_block, origin);
    outcome.fault =
        finish_huge_launch(launch, outcome.next_block, predictor ? &predictor->recorder() : nullptr)
            .fault;
  }
  if (outcome.fault) reporter.add(*outcome.fault);
  for (const Finding& finding : reporter.findings())
    findings.add(finding, launch.program->name, origin.stack);
  if (!counter) return outcome;

  series = {series.watched + 1, outcome.instructions,
            counter->totals(!outcome.fault && interrupted == 0), Ledger::get().written()};
  if (predictor && !outcome.fault) series.counted.prediction = predictor->prediction();
  findings.add(launch, series.counted, origin.stack, origin.stream, origin.device);
  if (gauge.has_changed || is_huge) {
    ++memory_epoch;
  } else if (!Ledger::get().used_hosts_memory() && !launch.program->prints) {
    series.idle_in_epoch = memory_epoch;
  }
  return outcome;
}

Outcome repeat(const Launch& launch, const Origin& origin, const Series& series) {
  Findings& findings = Findings::get();
  findings.add(launch, series.counted, origin.stack, origin.stream, origin.device);
  const bool is_idle = series.idle_in_epoch == memory_epoch;
  findings.add_note(
      "repeat",
      is_idle
          ? "This launch could only do again what it had just done, so it was counted and not run."
          : "This launch repeats an earlier one. It was run but not watched, and has that one's "
            "counts. "
            "--all-blocks watches every launch.",
      origin.stack);
  if (is_idle) return {};
  ++memory_epoch;
  for (const std::uint64_t start : series.written) Ledger::get().take_as_written(start);
  const Outcome outcome = run_grid(launch);
  if (outcome.fault) findings.add({*outcome.fault}, launch.program->name, origin.stack);
  return outcome;
}

}  // namespace

CallStack host_stack() {
  std::array<void*, 32> frames{};
  CallStack stack(backtrace(frames.data(), frames.size()));
  for (std::size_t at = 0; at < stack.size(); ++at)
    stack[at] = reinterpret_cast<std::uintptr_t>(frames[at]);
  return stack;
}

void report_host_fault(const Fault& fault, const CallStack& stack, const std::string& kernel) {
  // A chapter or a test checks what its own calls return.
  if (kernel.empty() && !hides_device_memory()) return;
  Findings::get().add({fault}, kernel.empty() ? kHostCode : kernel, stack);
}

void report_note(const std::string& kind, const std::string& message) {
  if (hides_device_memory()) Findings::get().add_note(kind, message, host_stack());
}

int registers_of(Kernel& kernel) { return keeps_time() ? assembly_of(kernel).registers : 0; }

Outcome run_launch(Launch& launch, Kernel& kernel, const Origin& origin) {
  if (work_observer != nullptr && keeps_time()) Predictor::empty_caches();
  if (!Findings::get().seeks_hazards) return only_predict(launch, kernel, origin);
  launches_running = 1;
  Series alone;
  Series& series = may_save_work() ? series_of(launch) : alone;
  const Outcome outcome =
      series.is_known() ? repeat(launch, origin, series) : watch(launch, kernel, origin, series);
  if (series.counted.prediction) spend_on_launch(launch, *series.counted.prediction);
  launches_running = 0;
  if (interrupted != 0) end_interrupted();
  return outcome;
}

}  // namespace kwb::sim
