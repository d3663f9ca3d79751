#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace kwb::io {

struct NewFile {
  std::string name;
  std::vector<std::string_view> pieces;  // the contents, in order
};

// Puts all of `files` in `folder`, which is made if need be, or changes nothing. SIGINT, SIGTERM,
// SIGHUP and SIGQUIT take effect once one of the two holds.
void replace_files(const std::filesystem::path& folder, const std::vector<NewFile>& files);

}  // namespace kwb::io
