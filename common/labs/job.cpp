#include "common/labs/job.hpp"

#include <cstdlib>

namespace kwb::labs {
namespace {

constexpr std::uint64_t kVersion = 2;

void read_bytes(std::FILE* file, void* to, std::size_t bytes) {
  if (bytes != 0 && std::fread(to, bytes, 1, file) != 1) give_up("the file of calls is cut short");
}

std::uint64_t read_number(std::FILE* file) {
  std::uint64_t number = 0;
  read_bytes(file, &number, sizeof number);
  return number;
}

void write_number(std::FILE* file, std::uint64_t number) {
  std::fwrite(&number, sizeof number, 1, file);
}

template <class Bytes>
void write_sized(std::FILE* file, const Bytes& bytes) {
  write_number(file, bytes.size());
  if (!bytes.empty()) std::fwrite(bytes.data(), bytes.size(), 1, file);
}

}  // namespace

void give_up(const char* why) {
  std::fprintf(stderr, "lab driver: %s\n", why);
  std::exit(2);
}

Job::Job(int argc, char** argv) {
  if (argc != 3) give_up("usage: PROGRAM CALLS_FILE REPLIES_FILE");
  calls_ = std::fopen(argv[1], "rb");
  replies_ = std::fopen(argv[2], "wb");
  if (calls_ == nullptr || replies_ == nullptr) give_up("cannot open its files");
  if (read_number(calls_) != kVersion) give_up("the file of calls has another version");
  calls_left_ = read_number(calls_);
  // What a submission prints just before it crashes is what its author most wants to see.
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
}

Job::~Job() {
  std::fclose(calls_);
  std::fclose(replies_);
}

std::optional<Call> Job::next_call() {
  if (calls_left_ == 0) return std::nullopt;
  --calls_left_;
  Call call;
  call.lane_seed = read_number(calls_);
  Allowed& may = call.allowed;
  for (bool* flag : {&call.is_timed, &may.allocations, &may.copies, &may.streams, &may.libraries})
    *flag = read_number(calls_) != 0;
  call.arguments.resize(read_number(calls_));
  for (Argument& argument : call.arguments) {
    argument.memory = static_cast<Memory>(read_number(calls_));
    argument.bytes.resize(read_number(calls_));
    read_bytes(calls_, argument.bytes.data(), argument.bytes.size());
  }
  return call;
}

void Job::reply(const Call& call, const Fault& fault, std::uint64_t nanoseconds) {
  write_sized(replies_, fault.reason);
  write_sized(replies_, fault.message);
  write_number(replies_, fault.line);
  write_number(replies_, nanoseconds);
  for (const Argument& argument : call.arguments) write_sized(replies_, argument.bytes);
  // If the next call crashes, the grader can tell which one that was.
  if (std::fflush(replies_) != 0) give_up("cannot write the replies");
}

}  // namespace kwb::labs
