#include "common/io/array_source.hpp"

#include <zip.h>

#include <algorithm>
#include <map>
#include <memory>
#include <system_error>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/io/limits.hpp"
#include "common/io/words.hpp"

namespace kwb::io {
namespace {

namespace fs = std::filesystem;

// Deflate cannot do better: two bits for a match of 258 bytes.
constexpr std::uint64_t kBestDeflateRatio = 1032;

// The arrays of a folder or an archive.
class Members {
 public:
  explicit Members(const fs::path& input) : input_(input) {
    std::error_code error;
    if (fs::is_directory(input, error)) {
      for (fs::directory_iterator entry(input, error), end; !error && entry != end;
           entry.increment(error)) {
        add(entry->path().filename().string());
      }
      if (error) throw InputError("Cannot read " + input.string() + ": " + error.message() + ".");
      return;
    }
    open_archive();
    const zip_int64_t count = zip_get_num_entries(archive_.get(), 0);
    for (zip_int64_t index = 0; index < count; ++index) {
      if (const char* file = zip_get_name(archive_.get(), index, 0)) add(file);
    }
  }

  std::vector<std::string> names() const {
    std::vector<std::string> all;
    all.reserve(files_.size());
    for (const auto& [name, file] : files_) all.push_back(name);
    return all;
  }

  Reader open(const std::string& name) const {
    const auto found = files_.find(name);
    if (found == files_.end()) {
      std::string others;
      for (const auto& [other, file] : files_) others += (others.empty() ? "" : ", ") + other;
      throw InputError(input_.string() + " has no " + name + ".npy. " +
                       (others.empty() ? "It has no arrays." : "It has " + excerpt(others) + "."));
    }
    return archive_ ? open_packed(found->second) : Reader::of_file(input_ / found->second);
  }

 private:
  void add(const std::string& file) {
    if (!lower_case(file).ends_with(".npy")) return;
    std::string& known = files_[file.substr(0, file.size() - 4)];
    known = std::max(known, file);  // .npy wins over .NPY
  }

  void open_archive() {
    Reader start = Reader::of_file(input_);
    if (start.peek(2) != "PK") start.fail("this is not a folder of .npy files or an .npz file");
    archive_bytes_ = start.remaining();
    int code = 0;
    zip_t* const opened = zip_open(input_.c_str(), ZIP_RDONLY, &code);
    if (opened == nullptr) start.fail("the .npz file is truncated or damaged");
    archive_.reset(opened, zip_discard);
  }

  Reader open_packed(const std::string& file) const {
    const std::string name = input_.string() + ":" + printable(file);
    const auto fail = [name](const std::string& problem) {
      throw InputError(name + ": " + problem + ".");
    };
    zip_stat_t stat;
    if (zip_stat(archive_.get(), file.c_str(), 0, &stat) != 0) fail(zip_strerror(archive_.get()));
    if (stat.comp_method != ZIP_CM_STORE && stat.comp_method != ZIP_CM_DEFLATE) {
      fail("it is packed by a method that NumPy does not use; save it with numpy.savez");
    }
    if (stat.size > kMaxUnpackedBytes) {
      fail("it unpacks to more than the limit of " + human_bytes(kMaxUnpackedBytes));
    }
    const std::uint64_t ratio = stat.comp_method == ZIP_CM_STORE ? 1 : kBestDeflateRatio;
    if (stat.comp_size > archive_bytes_ || stat.size > stat.comp_size * ratio) {
      fail("it declares " + with_commas(stat.size) + " bytes, more than the archive could hold");
    }
    zip_file_t* const opened = zip_fopen_index(archive_.get(), stat.index, 0);
    if (opened == nullptr) fail(zip_strerror(archive_.get()));
    // The archive must outlive its member.
    const std::shared_ptr<zip_file_t> member(
        opened, [archive = archive_](zip_file_t* done) { zip_fclose(done); });
    return {name, stat.size,
            [member, fail, left = stat.size](char* into, std::size_t count) mutable {
              const zip_int64_t got = zip_fread(member.get(), into, count);
              left -= std::max<zip_int64_t>(got, 0);
              // libzip compares the checksum only when it is asked to read past the end.
              char beyond = 0;
              if (got < 0 || (left == 0 && zip_fread(member.get(), &beyond, 1) != 0)) {
                fail("the packed data is damaged");
              }
              return static_cast<std::size_t>(got);
            }};
  }

  fs::path input_;
  std::shared_ptr<zip_t> archive_;  // null for a folder
  std::uint64_t archive_bytes_ = 0;
  std::map<std::string, std::string> files_;  // by array name
};

}  // namespace

std::vector<std::string> list_arrays(const fs::path& input) { return Members(input).names(); }

Reader open_array(const fs::path& input, const std::string& name) {
  return Members(input).open(name);
}

}  // namespace kwb::io
