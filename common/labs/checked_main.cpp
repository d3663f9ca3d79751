// Runs a submission on the observed CPU backend.
//
// There, device memory is ordinary memory and streams run at once, so host code could do a kernel's
// work unseen. The arrays are therefore in place only while a kernel or a memset runs on the lab's
// stream. In between they hold a filler, which tells host code nothing and shows if it writes.
#include <algorithm>

#include "common/cpu/runtime/control.hpp"
#include "common/labs/device_call.cuh"

namespace kwb::labs {
namespace {

constexpr char kFiller = 0x7B;

class Referee {
 public:
  Referee(Job& job, Call& call, cudaStream_t stream)
      : job_(job), call_(call), device_(call), stream_(stream) {}

  static inline Referee* current = nullptr;

  void run() {
    cpu::set_lane_seed(call_.lane_seed != 0 ? std::optional(call_.lane_seed) : std::nullopt);
    fill();
    current = this;
    device_.solve(stream_);
    current = nullptr;
    check_filler();
    job_.reply(call_, {});
  }

  template <class Work>
  void on_device(cudaStream_t stream, const char* what, int line, Work work) {
    if (stream != stream_) {
      stop({"other_stream", std::string(what) + " is not on the stream that solve() was given.",
            line});
    }
    check_filler();
    device_.upload();
    current = nullptr;
    work();
    current = this;
    cudaError_t status = cudaGetLastError();
    if (status == cudaSuccess) status = cudaDeviceSynchronize();
    if (status != cudaSuccess) {
      stop(
          {"cuda_error", std::string(what) + " failed: " + cudaGetErrorString(status) + ".", line});
    }
    device_.download();
    fill();
  }

 private:
  void fill() {
    device_.for_each_array(
        [](void* device, std::vector<char>& host) { memset(device, kFiller, host.size()); });
  }

  void check_filler() {
    device_.for_each_array([&](void* device, std::vector<char>& host) {
      const char* const bytes = static_cast<const char*>(device);
      if (std::any_of(bytes, bytes + host.size(), [](char byte) { return byte != kFiller; })) {
        stop({"host_work", "Host code wrote to device memory. The work belongs in a kernel."});
      }
    });
  }

  [[noreturn]] void stop(const Fault& fault) {
    job_.reply(call_, fault);
    std::exit(0);  // the backend then writes its report
  }

  Job& job_;
  Call& call_;
  DeviceCall device_;
  cudaStream_t stream_;
};

}  // namespace

// The linker's --wrap sends every launch and every memset here. CMakeLists.txt names the symbols.
void real_launch(const cpu::Launch& launch) asm("__real_" KWB_LAUNCH_SYMBOL);
void wrapped_launch(const cpu::Launch& launch) asm("__wrap_" KWB_LAUNCH_SYMBOL);
decltype(cudaMemset2DAsync) real_memset asm("__real_" KWB_MEMSET_SYMBOL);
decltype(cudaMemset2DAsync) wrapped_memset asm("__wrap_" KWB_MEMSET_SYMBOL);

void wrapped_launch(const cpu::Launch& launch) {
  const auto work = [&] { real_launch(launch); };
  if (Referee::current == nullptr) return work();
  Referee::current->on_device(launch.shape.stream, "This launch", launch.site.line, work);
}

cudaError_t wrapped_memset(void* to, size_t pitch, int byte, size_t width, size_t height,
                           cudaStream_t stream) {
  const auto work = [&] { return real_memset(to, pitch, byte, width, height, stream); };
  if (Referee::current == nullptr) return work();
  Referee::current->on_device(stream, "A memset", 0, work);
  return cudaSuccess;
}

}  // namespace kwb::labs

int main(int argc, char** argv) {
  using namespace kwb::labs;
  Job job(argc, argv);
  cudaStream_t stream = nullptr;
  require(cudaStreamCreate(&stream));
  while (auto call = job.next_call()) Referee(job, *call, stream).run();
}
