// What is sure to be finished by when. Work here is done at once, but on a card it only stands in a
// queue, so only the waits that a program asks for count.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

#include "common/simulator/machine/memory.hpp"

namespace kwb::sim {

// One piece of work: the `step`th of a stream.
struct Moment {
  int stream = 0;
  std::uint64_t step = 0;
};

// For each stream, how many of its steps are finished; and when that is predicted to be.
class Clock {
 public:
  [[nodiscard]] bool has_seen(Moment moment) const {
    const auto known = steps_.find(moment.stream);
    return moment.step <= (known != steps_.end() ? known->second : 0);
  }
  void join(const Clock& other) {
    microseconds = std::max(microseconds, other.microseconds);
    for (const auto& [stream, step] : other.steps_) steps_[stream] = std::max(steps_[stream], step);
  }
  Moment advance(int stream) { return {stream, ++steps_[stream]}; }

  double microseconds = 0;

 private:
  std::map<int, std::uint64_t> steps_;
};

// What the host has waited for. Its threads are taken to tell each other.
Clock& host_clock();

// Whether times are predicted now: where that is wanted, on a card with rates.
inline bool wants_time = false;
bool keeps_time();

// The work in progress takes `start` microseconds to get going, and then `share` of an engine for
// `length`. The work of a library's stand-in takes none.
enum class Engine { kKernels, kToDevice, kToHost };
void spend(Engine engine, double start, double length, double share = 1);
inline int library_calls_running = 0;

// Watches work in streams. Only a stand-alone program that is inspected has one.
class WorkObserver {
 public:
  WorkObserver() = default;
  WorkObserver(const WorkObserver&) = delete;
  WorkObserver& operator=(const WorkObserver&) = delete;
  virtual ~WorkObserver() = default;

  // `before` has all that is sure to be finished when the work starts.
  virtual void begin_work(Moment moment, const Clock& before) = 0;
  virtual void end_work() = 0;
  // Of a copy or a fill.
  virtual void touch(const Region& region, std::uint64_t address, std::uint64_t bytes,
                     Operation operation) = 0;
  virtual void after_wait() = 0;
  virtual void before_free(const Region& region) = 0;
};
inline WorkObserver* work_observer = nullptr;

}  // namespace kwb::sim
