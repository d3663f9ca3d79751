#include "tests/io/support/files.hpp"

#include <sys/wait.h>
#include <unistd.h>
#include <zip.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <ostream>

#include "common/base/error.hpp"

namespace kwb::io::test {

namespace fs = std::filesystem;

TempFolder::TempFolder() {
  std::string pattern = fs::temp_directory_path() / "kwb-io-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw Error("Cannot make " + pattern + ".");
  path_ = pattern;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TempFolder::write(const std::string& name, const std::string& bytes) const {
  std::ofstream(path_ / name, std::ios::binary) << bytes;
  return path_ / name;
}

std::map<std::string, std::string> TempFolder::contents() const {
  std::map<std::string, std::string> all;
  for (const auto& entry : fs::recursive_directory_iterator(path_)) {
    std::string bytes = "folder";
    if (!entry.is_directory()) {
      std::ifstream stream(entry.path(), std::ios::binary);
      bytes.assign(std::istreambuf_iterator<char>(stream), {});
    }
    all[entry.path().lexically_relative(path_)] = bytes;
  }
  return all;
}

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
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

void check_refusal(const std::function<void()>& action, const std::string& words) {
  const std::string message = refusal(action);
  CHECK_MESSAGE(message.find(words) != std::string::npos, message, " lacks: ", words);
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

std::string zip_of(const std::map<std::string, std::string>& members, bool deflate) {
  const TempFolder folder;
  zip_t* const archive = zip_open((folder.path() / "zip").c_str(), ZIP_CREATE, nullptr);
  for (const auto& [name, bytes] : members) {
    zip_source_t* const source = zip_source_buffer(archive, bytes.data(), bytes.size(), 0);
    const zip_int64_t index = zip_file_add(archive, name.c_str(), source, 0);
    zip_set_file_compression(archive, index, deflate ? ZIP_CM_DEFLATE : ZIP_CM_STORE, 0);
  }
  REQUIRE(zip_close(archive) == 0);
  return folder.contents().at("zip");
}

}  // namespace kwb::io::test
