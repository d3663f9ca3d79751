// Streams, events, and graphs that are captured from streams.
#include <chrono>

#include "common/simulator/runtime/heap.hpp"
#include "common/simulator/runtime/observation.hpp"

namespace kwb::sim {
namespace {

struct Event {
  int device;
  bool timed;
  std::optional<std::chrono::steady_clock::time_point> recorded{};
  cudaStream_t stream = nullptr;  // that it was last recorded on
  Clock clock{};
};

// A handle is a number that is never used again, so that a stale one is always an error.
template <class Handle, class Thing>
class Table {
 public:
  static Table& get() {
    static auto* const table = new Table;  // outlives the static objects that hold handles
    return *table;
  }
  Handle add(Thing thing) {
    return things.emplace(static_cast<Handle>(pointer_to(0x100 + ++made)), thing).first->first;
  }
  Thing& at(Handle handle) {
    require(things.contains(handle), cudaErrorInvalidResourceHandle);
    return things.at(handle);
  }
  void remove(Handle handle) { require(things.erase(handle) != 0, cudaErrorInvalidResourceHandle); }

  std::map<Handle, Thing> things;
  int made = 0;
};

auto& streams() { return Table<cudaStream_t, Stream>::get(); }
auto& events() { return Table<cudaEvent_t, Event>::get(); }
auto& graphs() { return Table<cudaGraph_t, Graph>::get(); }
auto& executables() { return Table<cudaGraphExec_t, Graph>::get(); }

// Of one device. Its default stream and its blocking streams wait for each other.
struct Queues {
  Stream default_stream;
  Clock of_blocking_streams;
  Clock of_all;
  std::array<double, 3> engine_free{};
};

Stream* working = nullptr;
bool plays_graph = false;

Queues& queues(int device) {
  static auto* const all = new std::array<Queues, kDevices>;
  all->at(device).default_stream.device = device;
  return all->at(device);
}

// Brings a stream's clock up to what work would wait for, if it were added now.
Clock& caught_up(Stream& stream) {
  const Queues& own = queues(stream.device);
  stream.clock.join(host_clock());
  if (stream.number == 0) stream.clock.join(own.of_blocking_streams);
  if ((stream.flags & cudaStreamNonBlocking) == 0) stream.clock.join(own.default_stream.clock);
  return stream.clock;
}

// The host may learn from such a function that the work before it is done.
cudaError_t call_host(cudaStream_t stream, const std::function<void()>& function) {
  return call([&] {
    submit(stream, [=] {
      host_clock().join(queues(current_device()).of_all);
      function();
    });
  });
}

}  // namespace

Clock& host_clock() {
  static auto* const clock = new Clock;
  return *clock;
}

Stream& find_stream(cudaStream_t handle) {
  if (number_of(handle) > number_of(cudaStreamPerThread)) return streams().at(handle);
  return queues(current_device()).default_stream;
}

void submit(cudaStream_t handle, std::function<void()> work) {
  Stream& stream = find_stream(handle);
  if (stream.capture != nullptr) return stream.capture->work.push_back(std::move(work));
  if (work_observer == nullptr && !keeps_time()) return work();
  const Moment moment =
      caught_up(stream).advance(stream.number != 0 ? stream.number : -stream.device);
  Queues& own = queues(stream.device);
  const auto publish = [&] {
    own.of_all.join(stream.clock);
    if ((stream.flags & cudaStreamNonBlocking) == 0) own.of_blocking_streams.join(stream.clock);
  };
  publish();
  if (work_observer != nullptr) work_observer->begin_work(moment, stream.clock);
  working = &stream;
  work();
  if (work_observer != nullptr) work_observer->end_work();
  publish();
}

bool keeps_time() { return wants_time && card().has_rates(); }

void spend(Engine engine, double start, double length, double share) {
  if (!keeps_time()) return;
  if (library_calls_running != 0) {
    return report_note("not_predicted",
                       "This call of a library runs as host code here. Its time is not predicted, "
                       "and is left out of cudaEventElapsedTime.");
  }
  double& now = working->clock.microseconds;
  double& free = queues(working->device).engine_free.at(static_cast<int>(engine));
  now = std::max(now + (plays_graph ? std::min(start, card().graph_launch_us) : start), free);
  free = now + share * length;
  now += length;
}

void synchronise_stream(cudaStream_t stream) {
  require(find_stream(stream).capture == nullptr, cudaErrorStreamCaptureUnsupported);
  synchronise(caught_up(find_stream(stream)));
}

void synchronise() { synchronise(queues(current_device()).of_all); }

}  // namespace kwb::sim

using namespace kwb::sim;

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int /*priority*/) {
  return call([&] {
    answer(stream, streams().add({current_device(), streams().made + 1, flags}));
  });
}
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, 0); }
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call_always([&] { streams().remove(stream); });
}
cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return call([&] { answer(flags, find_stream(stream).flags); });
}
cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  for (int* priority : {least, greatest}) {
    if (priority != nullptr) *priority = 0;
  }
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call([&] { synchronise_stream(stream); });
}
cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return call_host(stream, [=] { function(data); });
}
cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void* data,
                                  unsigned /*flags*/) {
  return call_host(stream, [=] { function(stream, cudaSuccess, data); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call([&] {
    answer(event, events().add({current_device(), (flags & cudaEventDisableTiming) == 0}));
  });
}
cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }
cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call_always([&] { events().remove(event); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call([&] {
    Event& own = events().at(event);
    require(own.device == find_stream(stream).device, cudaErrorInvalidResourceHandle);
    own.recorded = std::chrono::steady_clock::now();
    own.stream = stream;
    own.clock = caught_up(find_stream(stream));
  });
}

// A stream that waits for a capturing stream's event joins the capture.
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return call([&] {
    Stream& waiter = find_stream(stream);
    waiter.clock.join(events().at(event).clock);
    const auto recorder = streams().things.find(events().at(event).stream);
    if (recorder != streams().things.end() && waiter.capture == nullptr && waiter.number != 0) {
      waiter.capture = recorder->second.capture;
    }
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call([&] { synchronise(events().at(event).clock); });
}
cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return call([&] {
    const Event& first = events().at(start);
    const Event& last = events().at(end);
    require(
        first.timed && last.timed && first.recorded && last.recorded && first.device == last.device,
        cudaErrorInvalidResourceHandle);
    const std::chrono::duration<float, std::milli> here = *last.recorded - *first.recorded;
    if (!keeps_time()) return answer(milliseconds, here.count());
    const double own_cost = card().timed_launch_us - card().next_launch_us;
    answer(milliseconds, (last.clock.microseconds - first.clock.microseconds + own_cost) / 1e3);
    report_note("predicted", "This time is predicted for the " + card().label() +
                                 ", not measured. The host's own work counts for nothing in it.");
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  return call([&] {
    require(number_of(stream) > number_of(cudaStreamLegacy), cudaErrorStreamCaptureUnsupported);
    require(find_stream(stream).capture == nullptr, cudaErrorIllegalState);
    find_stream(stream).capture = new Graph;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return call([&] {
    const std::unique_ptr<Graph> captured(std::exchange(find_stream(stream).capture, nullptr));
    require(captured != nullptr, cudaErrorIllegalState);
    for (auto& [handle, other] : streams().things) {
      if (other.capture == captured.get()) other.capture = nullptr;
    }
    answer(graph, graphs().add(*captured));
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return call([&] {
    answer(status, find_stream(stream).capture != nullptr ? cudaStreamCaptureStatusActive
                                                          : cudaStreamCaptureStatusNone);
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  return call([&] { answer(executable, executables().add(graphs().at(graph))); });
}
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* result) {
  return call([&] {
    executables().at(executable) = graphs().at(graph);
    answer(result, {});
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  const std::lock_guard lock(runtime_mutex());
  plays_graph = true;
  const cudaError_t status = call([&] {
    for (const auto& work : executables().at(executable).work) submit(stream, work);
  });
  plays_graph = false;
  return status;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return call_always([&] { graphs().remove(graph); });
}
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return call_always([&] { executables().remove(executable); });
}
