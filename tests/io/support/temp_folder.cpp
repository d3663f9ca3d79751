#include "tests/io/support/temp_folder.hpp"

#include <cstdlib>
#include <fstream>
#include <iterator>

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

}  // namespace kwb::io::test
