#pragma once

#include <filesystem>
#include <map>
#include <string>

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

}  // namespace kwb::io::test
