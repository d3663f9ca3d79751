#include "common/io/encoding.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "common/io/scalar.hpp"

namespace kwb::io {
namespace {

// Surrogates are encoded one by one: they occur only in titles and labels, which are not kept.
void append_utf8(std::string& text, unsigned unit) {
  if (unit < 0x80) {
    text += static_cast<char>(unit);
    return;
  }
  if (unit < 0x800) {
    text += static_cast<char>(0xc0 | unit >> 6);
  } else {
    text += static_cast<char>(0xe0 | unit >> 12);
    text += static_cast<char>(0x80 | (unit >> 6 & 0x3f));
  }
  text += static_cast<char>(0x80 | (unit & 0x3f));
}

Reader from_utf16(Reader raw, std::endian order) {
  if (raw.remaining() % 2 != 0)
    raw.fail("the file is truncated: it ends inside a UTF-16 character");
  const auto source = std::make_shared<Reader>(std::move(raw));
  return {source->name(), source->remaining() / 2 * 3,
          [source, order, pending = std::string()](char* into, std::size_t count) mutable {
            if (pending.empty()) {
              const auto units = source->take(std::min<std::uint64_t>(source->remaining(), 65536));
              for (std::size_t at = 0; at + 1 < units.size(); at += 2) {
                append_utf8(pending, load<std::uint16_t>(&units[at], order));
              }
            }
            const std::size_t given = pending.copy(into, count);
            pending.erase(0, given);
            return given;
          }};
}

}  // namespace

Reader decode_text(Reader raw) {
  using namespace std::string_view_literals;
  const std::string start(raw.peek(4));
  if (start == "\xff\xfe\0\0"sv || start == "\0\0\xfe\xff"sv) {
    raw.fail("the text is in UTF-32; save it as UTF-8");
  }
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
    raw.skip(2);
    return from_utf16(std::move(raw), start[0] == '\xff' ? std::endian::little : std::endian::big);
  }
  // Without a mark, UTF-16 shows as ASCII with a zero in every other byte.
  std::string pattern;
  for (const char byte : start) pattern += byte == 0 ? '0' : 'a';
  if (pattern == "a0a0") return from_utf16(std::move(raw), std::endian::little);
  if (pattern == "0a0a") return from_utf16(std::move(raw), std::endian::big);
  if (start.starts_with("\xef\xbb\xbf")) raw.skip(3);
  return raw;
}

}  // namespace kwb::io
