// An .npy header is a Python literal, such as
//   {'descr': '<f4', 'fortran_order': False, 'shape': (8, 3), }
// It is parsed, never evaluated.
#include "common/io/npy_header.hpp"

#include <algorithm>
#include <limits>
#include <set>
#include <string_view>

#include "common/base/text.hpp"
#include "common/io/limits.hpp"
#include "common/io/scalar.hpp"
#include "common/io/words.hpp"

namespace kwb::io {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kMaxAxes = 64;  // NumPy's own limit
constexpr int kMaxNesting = 16;

class HeaderParser {
 public:
  HeaderParser(const Reader& reader, std::string_view text) : reader_(reader), rest_(text) {}

  NpyHeader parse() {
    NpyHeader header;
    std::set<std::string_view> keys;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = string();
      if (!keys.insert(key).second) malformed();
      expect(":");
      if (key == "descr") {
        header.item_bytes = at("[") ? named_fields(header, 0) : plain_field(header);
      } else if (key == "shape") {
        header.shape = shape();
      } else if (key == "fortran_order") {
        header.fortran_order = accept("True");
        if (!header.fortran_order) expect("False");
      } else {
        malformed();
      }
      if (!at("}")) expect(",");
    }
    if (keys.size() != 3) reader_.fail("the .npy header needs descr, fortran_order and shape");
    header.items = product(1, header.shape);
    return header;
  }

 private:
  [[noreturn]] void malformed() const {
    reader_.fail("the .npy header is damaged at " + excerpt(trim(rest_)));
  }

  bool at(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.starts_with(token);
  }

  bool accept(std::string_view token) {
    if (!at(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) malformed();
  }

  std::string_view string() {
    accept("u");  // Python 2
    if (!at("'") && !at("\"")) malformed();
    std::size_t end = 1;
    while (end < rest_.size() && rest_[end] != rest_[0]) end += rest_[end] == '\\' ? 2 : 1;
    if (end >= rest_.size()) malformed();
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  Shape shape() {
    Shape extents;
    expect("(");
    while (!accept(")")) {
      const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
      const auto extent = parse_count(digits);
      if (!extent || extents.size() == kMaxAxes) malformed();
      extents.push_back(*extent);
      rest_.remove_prefix(digits.size());
      accept("L");  // Python 2
      if (!at(")")) expect(",");
    }
    return extents;
  }

  // Even an empty array must not overflow, since callers multiply some of its extents.
  std::uint64_t product(std::uint64_t total, const Shape& extents) const {
    constexpr std::uint64_t kLargest = std::numeric_limits<std::int64_t>::max();
    for (const std::size_t extent : extents) {
      if (extent == 0) continue;
      if (total > kLargest / extent) {
        reader_.fail("the shape " + printable(to_string(extents)) + " is too large");
      }
      total *= extent;
    }
    return std::count(extents.begin(), extents.end(), 0) > 0 ? 0 : total;
  }

  // Such as '<f4', '|b1', '<U10' or '<M8[ns]'.
  Field type() {
    const std::string_view whole = string();
    std::string_view text = whole.substr(0, whole.find('['));
    Field field;
    if (text.starts_with('>')) field.order = std::endian::big;
    if (text.find_first_of("<>|=") == 0) text.remove_prefix(1);
    if (text.starts_with('O')) {
      reader_.fail("it holds pickled Python objects, which are never loaded; save numbers instead");
    }
    const auto width = text.empty() ? std::nullopt : parse_count(text.substr(1));
    if (!width || *width > kMaxRecordBytes) reader_.fail(excerpt(whole) + " is not a NumPy type");
    field.dtype = {text[0], *width * (text[0] == 'U' ? 4 : 1)};
    return field;
  }

  std::size_t plain_field(NpyHeader& header) {
    const std::string_view before = rest_;
    const Field field = type();
    if (!is_number(field.dtype)) {
      reader_.fail("the type " + excerpt(before.substr(0, before.size() - rest_.size())) +
                   " is not an integer, a bool, or a float of 16, 32 or 64 bits");
    }
    header.fields = {field};
    return field.dtype.bytes;
  }

  // A name, or a (title, name) pair.
  std::string_view field_name() {
    if (!accept("(")) return string();
    string();
    expect(",");
    const std::string_view name = string();
    expect(")");
    return name;
  }

  // A list of (name, type) or (name, type, shape). Returns the record's size. A field that is not
  // one number gets the kind 'V', for opaque.
  std::size_t named_fields(NpyHeader& header, int depth) {  // NOLINT(misc-no-recursion): bounded
    if (depth > kMaxNesting) malformed();
    std::size_t offset = 0;
    expect("[");
    while (!accept("]")) {
      expect("(");
      header.names.emplace_back(field_name());
      expect(",");
      NpyHeader nested;
      Field field = at("[") ? Field{{'V', named_fields(nested, depth + 1)}} : type();
      if (accept(",") && at("(")) field.dtype = {'V', product(field.dtype.bytes, shape())};
      expect(")");
      field.offset = offset;
      header.fields.push_back(field);
      offset += field.dtype.bytes;
      if (offset > kMaxRecordBytes) {
        reader_.fail("one record takes more than the limit of " + human_bytes(kMaxRecordBytes));
      }
      if (!at("]")) expect(",");
    }
    if (offset == 0) reader_.fail("the array's records are empty");
    return offset;
  }

  const Reader& reader_;
  std::string_view rest_;
};

}  // namespace

NpyHeader read_npy_header(Reader& reader) {
  if (reader.peek(1) == "\x80") reader.fail("this is a Python pickle, which is never loaded");
  if (reader.peek(kMagic.size()) != kMagic) reader.fail("this is not an .npy file");
  reader.skip(kMagic.size());
  const int version = load<std::uint8_t>(reader.take(2).data());
  if (version < 1 || version > 3) {
    reader.fail(".npy version " + std::to_string(version) + " is not one of 1, 2 and 3");
  }
  const std::size_t length = version == 1 ? load<std::uint16_t>(reader.take(2).data())
                                          : load<std::uint32_t>(reader.take(4).data());
  check_header_size(reader, length);
  NpyHeader header = HeaderParser(reader, reader.take(length)).parse();
  reader.require(header.items, header.item_bytes, "values");
  return header;
}

std::string npy_header_for(const Array& array) {
  std::string text = "{'descr': '";
  text += array.dtype.bytes == 1 ? '|' : '<';
  text += array.dtype.kind + std::to_string(array.dtype.bytes);
  text += "', 'fortran_order': False, 'shape': (";
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
    text += (axis > 0 ? ", " : "") + std::to_string(array.shape[axis]);
  }
  text += array.shape.size() == 1 ? ",), }" : "), }";

  // Blanks and a line feed bring the data to a multiple of 64 bytes.
  constexpr std::size_t kPreambleBytes = 10;
  text.append(63 - (kPreambleBytes + text.size()) % 64, ' ');
  text += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(text.size() % 256),
                                       static_cast<char>(text.size() / 256)};
  return std::string(kMagic) + version_and_length + text;
}

}  // namespace kwb::io
