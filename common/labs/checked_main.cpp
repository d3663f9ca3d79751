// Runs a submission on the observed simulator, and stops it at the first deed that breaks a rule.
#include <cmath>

#include "common/labs/device_call.cuh"
#include "common/labs/referee.hpp"
#include "common/simulator/inspector/savings.hpp"
#include "common/simulator/report/source.hpp"
#include "common/simulator/runtime/control.hpp"
#include "common/simulator/timing/stopwatch.hpp"

namespace kwb::labs {
namespace {

// In a timed launch, blocks are traced until they have made so many accesses, and after that one in
// each round. All blocks run, so that the answer can be checked.
constexpr std::uint64_t kFullyTracedAccesses = 1 << 19;

struct Turn {
  Job& job;
  Call& call;
  Referee referee;
};
Turn* turn = nullptr;

void stop_at(const Fault& fault) {
  if (fault.reason.empty()) return;
  cudaDeviceSynchronize();  // shows what kernels have printed
  turn->job.reply(turn->call, fault);
  std::exit(0);  // the simulator then writes its report
}

void watch(const sim::Deed& deed) {
  Fault fault = turn->referee.judge(deed);
  if (!fault.reason.empty()) fault.line = sim::place_of(deed.stack).line;
  stop_at(fault);
}

// A call is watched either for its hazards or for its time.
void prepare_simulator(const Call& call) {
  sim::set_lane_seed(call.lane_seed != 0 ? std::optional(call.lane_seed) : std::nullopt);
  sim::wants_time = false;
  sim::Gauge::most_watched = kFullyTracedAccesses;
  sim::Findings::get().seeks_hazards = !call.is_timed;
  sim::work_observer = call.is_timed ? nullptr : &sim::Ledger::get();
}

void take_turn(Job& job, Call& call, cudaStream_t stream) {
  prepare_simulator(call);
  DeviceCall device(call);
  device.upload();
  Turn own{job, call, Referee(call, stream)};
  turn = &own;
  sim::referee = watch;
  double milliseconds = 0;
  if (call.is_timed) {
    milliseconds = sim::predicted_ms(stream, [&] { device.solve_whole(stream); }).value_or(0);
  } else {
    device.solve(stream);
  }
  sim::referee = nullptr;
  stop_at(own.referee.judge_whole());
  turn = nullptr;
  device.download();
  job.reply(call, {}, std::llround(milliseconds * 1e6));
}

}  // namespace
}  // namespace kwb::labs

int main(int argc, char** argv) {
  using namespace kwb::labs;
  Job job(argc, argv);
  cudaStream_t stream = nullptr;
  require(cudaStreamCreate(&stream));
  while (auto call = job.next_call()) take_turn(job, *call, stream);
}
