#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kwb::io {

// Bytes or lines from the start of an input to its end, through a small buffer. Parsers see their
// input only through this class, so the bounds are checked in one place. A view that it returns
// lasts until the next call.
class Reader {
 public:
  // Stores up to `count` bytes and returns how many; 0 at the end.
  using Fill = std::function<std::size_t(char* into, std::size_t count)>;

  // `fill` gives at most `size` bytes in all.
  Reader(std::string name, std::uint64_t size, Fill fill);
  static Reader of_file(const std::filesystem::path& file);
  static Reader of_memory(std::string name, std::string_view bytes);

  const std::string& name() const { return name_; }
  std::uint64_t position() const { return filled_ - (end_ - begin_); }
  std::uint64_t remaining() const { return size_ - position(); }
  std::uint64_t line_number() const { return line_number_; }

  // The next `count` bytes, or all that are left, without moving on.
  std::string_view peek(std::size_t count);

  // These fail if the input ends first.
  std::string_view take(std::size_t count);
  std::vector<std::byte> take_copy(std::uint64_t count);  // for more than a few megabytes
  void skip(std::uint64_t count);

  // Fails unless `count` items of `bytes_each` are left. Call it before allocating for them.
  void require(std::uint64_t count, std::uint64_t bytes_each, std::string_view items) const;

  // The next line, without its LF, CRLF or CR; nothing at the end.
  std::optional<std::string_view> line();

  // What ended the last line. Empty if the input did.
  std::string_view line_end() const { return line_end_; }

  // Gives back the LF of the CRLF just read, where it turns out to be data.
  void unread_line_feed() { --begin_; }

  // Throw an InputError that names the input, and the line.
  [[noreturn]] void fail(std::string_view problem) const;
  [[noreturn]] void fail_at_line(std::string_view problem) const;

 private:
  void refill(std::size_t wanted);

  std::string name_;
  std::uint64_t size_;
  Fill fill_;
  std::vector<char> buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::uint64_t filled_ = 0;
  std::uint64_t line_number_ = 0;
  std::string_view line_end_;
};

// Fails if a header of `bytes` is over the limit.
void check_header_size(const Reader& reader, std::uint64_t bytes);

}  // namespace kwb::io
