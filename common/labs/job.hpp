// The two files through which the grader talks to a submission's process: the calls to make, and
// what they left. Neither holds an expected answer. The other side is kernel_workbook/labs/job.py.
#pragma once

#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <vector>

namespace kwb::labs {

enum class Memory { kHost, kDevice, kPinned };

struct Argument {
  Memory memory = Memory::kHost;  // a number's too
  std::vector<char> bytes;
};

// What solve() may do, besides launching its own kernels and clearing memory on its stream.
struct Allowed {
  bool allocations = false;
  bool copies = false;
  bool streams = false;
  bool libraries = false;
};

struct Call {
  std::uint64_t lane_seed = 0;  // 0 for lockstep
  bool is_timed = false;
  Allowed allowed;
  std::vector<Argument> arguments;
};

// Why a call was cut short. All empty if it was not.
struct Fault {
  std::string reason;
  std::string message;
  int line = 0;
};

class Job {
 public:
  // The command line is PROGRAM CALLS_FILE REPLIES_FILE.
  Job(int argc, char** argv);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  std::optional<Call> next_call();
  void reply(const Call& call, const Fault& fault, std::uint64_t nanoseconds = 0);

 private:
  std::FILE* calls_ = nullptr;
  std::FILE* replies_ = nullptr;
  std::uint64_t calls_left_ = 0;
};

// For a failure of the driver itself.
[[noreturn]] void give_up(const char* why);

}  // namespace kwb::labs
