#include "tests/io/support/files.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <ostream>

#include "common/base/error.hpp"
#include "tests/fixture/messages.hpp"

namespace kwb::io::test {

Cloud read_as(const std::string& name, const std::string& bytes, const CloudOptions& options) {
  return read_cloud(TempFolder().write(name, bytes), options);
}

std::vector<Xyz> positions(const Cloud& cloud) {
  std::vector<Xyz> points;
  points.reserve(cloud.points.size());
  for (const auto& [x, y, z] : cloud.points) {
    points.push_back({x + cloud.centre[0], y + cloud.centre[1], z + cloud.centre[2]});
  }
  return points;
}

std::string all_notes(const Cloud& cloud) {
  std::string notes;
  for (const std::string& note : cloud.notes) notes += note;
  return notes;
}

std::string refusal(const std::function<void()>& action) {
  return kwb::test::message_of<InputError>(action);
}

void check_refusal(const std::function<void()>& action, const std::string& words) {
  kwb::test::expect_in(refusal(action), words);
}

void check_refusal(const std::string& name, const std::string& bytes, const std::string& words) {
  INFO(bytes.substr(0, 200));
  check_refusal([&] { read_as(name, bytes); }, words);
}

int in_child_process(const std::function<int()>& action) {
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    try {
      _exit(action());
    } catch (...) {
      _exit(99);
    }
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace kwb::io::test
