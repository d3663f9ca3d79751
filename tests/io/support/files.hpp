// Temporary files, and checks on what the readers make of them.
#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "common/io/cloud.hpp"
#include "common/io/coordinates.hpp"

namespace kwb::io::test {

// A new folder that is removed with its contents.
class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path write(const std::string& name, const std::string& bytes) const;

  // Everything below it, hidden or not, by relative path. A folder's contents are "folder".
  std::map<std::string, std::string> contents() const;

 private:
  std::filesystem::path path_;
};

// Reads `bytes` as a file called `name`.
Cloud read_as(const std::string& name, const std::string& bytes, const CloudOptions& options = {});

// The points with their centre added back.
std::vector<Xyz> positions(const Cloud& cloud);

std::string all_notes(const Cloud& cloud);

// The message of the InputError that `action` throws, or "no error".
std::string refusal(const std::function<void()>& action);

// Checks that `action` throws an InputError whose message holds `words`.
void check_refusal(const std::function<void()>& action, const std::string& words);
void check_refusal(const std::string& name, const std::string& bytes, const std::string& words);

// Runs `action` in a new process. Gives what it returns, or 128 + the signal that ended it.
int in_child_process(const std::function<int()>& action);

// A zip archive of `members`.
std::string zip_of(const std::map<std::string, std::string>& members, bool deflate = true);

}  // namespace kwb::io::test
