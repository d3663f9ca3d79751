#include "tests/io/support/samples.hpp"

#include <fmt/format.h>
#include <lzf.h>
#include <zip.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "common/io/scalar.hpp"
#include "tests/fixture/temp_folder.hpp"

namespace kwb::io::test {
namespace {

constexpr DType kFloat = dtype_of<float>();
constexpr DType kDouble = dtype_of<double>();

template <class T>
T pick(Random& random, std::initializer_list<T> choices) {
  return choices.begin()[random.below(choices.size())];
}

std::endian pick_order(Random& random) {
  return pick(random, {std::endian::little, std::endian::big});
}

DType pick_type(Random& random) {
  if (random.chance(0.5)) return pick(random, {kFloat, kDouble});
  return {pick(random, {'i', 'u'}), pick<std::size_t>(random, {1, 2, 4, 8})};
}

// A value that `dtype` holds exactly. Doubles are survey coordinates, which a float cannot hold.
double pick_value(Random& random, DType dtype) {
  if (dtype == kDouble) return 5'400'000 + random.uniform(0, 100);
  if (dtype == kFloat) return std::floor(random.uniform(-8000, 8000)) / 16;
  return std::floor(random.uniform(dtype.kind == 'i' ? -100 : 0, 100));
}

// Columns x, y and z among others, in any order.
struct Table {
  struct Column {
    std::string name;
    DType dtype;
    std::vector<double> values;
  };
  std::vector<Column> columns;
  std::size_t rows = 0;
};

Table random_table(Random& random, Sample& sample, std::optional<DType> only_type = {}) {
  Table table{{}, 1 + random.below(12)};
  std::vector<std::string> names{"x", "y", "z", "nx", "red", "time"};
  if (random.chance(0.2)) std::copy_n(std::array{"X", "Y", "Z"}.begin(), 3, names.begin());
  names.resize(3 + random.below(4));
  if (!only_type && random.chance(0.3)) only_type = kFloat;
  sample.points.resize(table.rows);
  sample.is_float = !sample.is_text;
  for (std::size_t index = 0; index < names.size(); ++index) {
    Table::Column column{names[index], only_type ? *only_type : pick_type(random), {}};
    for (std::size_t row = 0; row < table.rows; ++row) {
      column.values.push_back(pick_value(random, column.dtype));
      if (index < 3) sample.points[row][index] = column.values.back();
    }
    if (index < 3 && column.dtype != kFloat) sample.is_float = false;
    table.columns.push_back(column);
  }
  return table;
}

std::string ply_type(DType dtype) {
  const char* const kind = dtype.kind == 'f' ? "float" : dtype.kind == 'i' ? "int" : "uint";
  return kind + std::to_string(8 * dtype.bytes);
}

Sample random_ply(Random& random) {
  Sample sample;
  sample.is_text = random.chance(0.3);
  Table table = random_table(random, sample);
  random.shuffle(table.columns);
  const std::endian order = pick_order(random);
  const auto number = [&](double value, DType dtype) {
    return sample.is_text ? fmt::format("{} ", value) : encode(value, dtype, order);
  };
  const auto list = [&] {
    const std::size_t length = random.below(4);
    std::string items = number(static_cast<double>(length), {'u', 2});
    for (std::size_t item = 0; item < length; ++item) items += number(7, {'i', 4});
    return items;
  };
  const auto line_end = [&] { return pick<std::string>(random, {"\n", "\r\n"}); };
  const auto row_end = [&] { return sample.is_text ? line_end() : ""; };
  std::vector<std::string> header{"ply", "comment end_header", "Written by hand", "obj_info 1"};
  const char* const binary =
      order == std::endian::big ? "binary_big_endian" : "binary_little_endian";
  header.push_back(fmt::format("format {} 1.0", sample.is_text ? "ascii" : binary));
  std::string data;
  const auto maybe_other_element = [&](const std::string& name) {
    if (random.chance(0.5)) return;
    const bool has_list = random.chance(0.7);
    header.insert(header.end(), {"element " + name + " 2", "property uchar flags"});
    if (has_list) header.emplace_back("property list ushort int vertex_indices");
    for (int row = 0; row < 2; ++row) {
      data += number(10, {'u', 1});
      data += has_list ? list() : "";
      data += row_end();
    }
  };

  maybe_other_element("camera");
  const std::size_t list_before = random.below(4 * table.columns.size());  // often nowhere
  header.push_back(fmt::format("element vertex {}", table.rows));
  for (std::size_t row = 0; row < table.rows; ++row) {
    for (std::size_t index = 0; index < table.columns.size(); ++index) {
      const Table::Column& column = table.columns[index];
      if (row == 0 && index == list_before) header.emplace_back("property list ushort int views");
      if (row == 0) header.push_back("property " + ply_type(column.dtype) + " " + column.name);
      if (index == list_before) data += list();
      data += number(column.values[row], column.dtype);
    }
    data += row_end();
  }
  maybe_other_element("face");
  header.emplace_back("end_header");
  for (const std::string& line : header) sample.bytes += line + line_end();
  sample.bytes += data;
  return sample;
}

Sample random_pcd(Random& random) {
  const auto kind = pick<std::string>(random, {"ascii", "binary", "binary_compressed"});
  Sample sample;
  sample.is_text = kind == "ascii";
  Table table = random_table(random, sample);
  table.columns.push_back({"_", {'u', 1}, std::vector<double>(table.rows)});
  random.shuffle(table.columns);
  const bool omits_padding = kind != "binary" && random.chance(0.5);

  std::map<std::string, std::string> lines;
  std::vector<std::string> rows(table.rows);
  std::string planes;
  for (const Table::Column& column : table.columns) {
    const std::size_t count = column.name == "_" || column.name == "red" ? 3 : 1;
    lines["FIELDS"] += " " + column.name;
    lines["SIZE"] += fmt::format(" {}", column.dtype.bytes);
    lines["TYPE"] += fmt::format(" {:c}", column.dtype.kind - 'a' + 'A');
    lines["COUNT"] += fmt::format(" {}", count);
    if (column.name == "_" && omits_padding) continue;
    for (std::size_t at = 0; at < table.rows * count; ++at) {
      const double value = column.values[at / count];
      rows[at / count] += sample.is_text ? fmt::format("{} ", value) : encode(value, column.dtype);
      planes += encode(value, column.dtype);
    }
  }
  lines["WIDTH"] = " 1";
  lines["HEIGHT"] = fmt::format(" {}", table.rows);
  if (random.chance(0.8)) lines["POINTS"] = lines["HEIGHT"];
  const auto line_end = pick<std::string>(random, {"\n", "\r\n", "\r"});
  sample.bytes = "# .PCD v0.7" + line_end;
  for (const auto& [keyword, rest] : lines) sample.bytes.append(keyword).append(rest + line_end);
  sample.bytes += "DATA " + kind + line_end;
  if (kind == "binary_compressed") {
    std::string packed(2 * planes.size() + 16, 0);
    packed.resize(lzf_compress(planes.data(), planes.size(), packed.data(), packed.size()));
    sample.bytes += bytes_of<std::uint32_t, std::uint32_t>(packed.size(), planes.size()) + packed;
  } else {
    for (const std::string& row : rows) sample.bytes += row + (sample.is_text ? line_end : "");
  }
  return sample;
}

Sample random_las(Random& random) {
  const Xyz origin{660'000, 5'400'000, -20};
  const int stride = pick(random, {20, 28, 34, 67});
  const int minor = pick(random, {0, 1, 2, 3, 4});
  Sample sample;
  sample.points.resize(1 + random.below(12));
  sample.bytes = las_header(sample.points.size(), minor, stride, origin);
  for (Xyz& point : sample.points) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const double millimetres = std::floor(random.uniform(-50'000, 50'000));
      sample.bytes += encode(millimetres, {'i', 4});
      point[axis] = millimetres * 0.001 + origin[axis];
    }
    sample.bytes.append(stride - 12, '\x55');
  }
  return sample;
}

Sample random_bin(Random& random) {
  Sample sample;
  random_table(random, sample, kFloat);
  for (const Xyz& point : sample.points) {
    for (const double value : {point[0], point[1], point[2], 0.5}) {
      sample.bytes += encode(value, kFloat);
    }
  }
  return sample;
}

Sample random_npy(Random& random) {
  const bool is_named = random.chance(0.4);
  const bool is_fortran = !is_named && random.chance(0.5);
  const std::endian order = pick_order(random);
  Sample sample;
  Table table =
      is_named ? random_table(random, sample) : random_table(random, sample, pick_type(random));
  if (is_named) random.shuffle(table.columns);
  if (!is_named && table.rows == 3) table.columns.resize(3);  // [3,N] is ambiguous

  const auto type = [&](DType dtype) {
    return fmt::format("'{}{}{}'", order == std::endian::big ? '>' : '<', dtype.kind, dtype.bytes);
  };
  std::string fields;
  for (const auto& column : table.columns) {
    fields += fmt::format("('{}', {}), ", column.name, type(column.dtype));
  }
  const std::size_t width = table.columns.size();
  std::string data;
  for (std::size_t at = 0; at < table.rows * width; ++at) {
    const Table::Column& column = table.columns[is_fortran ? at / table.rows : at % width];
    data += encode(column.values[is_fortran ? at % table.rows : at / width], column.dtype, order);
  }
  const std::string dictionary =
      fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': ({},{}), }}",
                  is_named ? "[" + fields + "]" : type(table.columns[0].dtype),
                  is_fortran ? "True" : "False", table.rows, is_named ? "" : std::to_string(width));
  sample.bytes = npy_file(dictionary, data, pick(random, {1, 2, 3}));
  return sample;
}

Sample random_npz(Random& random) {
  Sample sample = random_npy(random);
  const bool is_alone = random.chance(0.5);
  std::map<std::string, std::string> members{{is_alone ? "arr_0.npy" : "points.npy", sample.bytes}};
  if (!is_alone) members["queries.npy"] = random_npy(random).bytes;
  sample.bytes = zip_of(members, random.chance(0.5));
  return sample;
}

Sample random_text(Random& random) {
  Sample sample;
  sample.is_text = true;
  Table table = random_table(random, sample, kDouble);
  const auto separator = pick<std::string>(random, {" ", "   ", "\t", ",", ", ", ";", " | "});
  const auto line_end = pick<std::string>(random, {"\n", "\r\n", "\r"});
  const std::string quote = random.chance(0.2) ? "\"" : "";
  const char mark = (separator[0] != ',' || !quote.empty()) && random.chance(0.4) ? ',' : '.';
  std::string& text = sample.bytes;
  const auto add_row = [&](const auto& cell) {
    for (const auto& column : table.columns) {
      if (&column != table.columns.data()) text += separator;
      text.append(quote).append(cell(column)).append(quote);
    }
    text += line_end;
    if (random.chance(0.1))
      text += pick<std::string>(random, {"", "# remark", "// 1 2 3"}) + line_end;
  };

  if (random.chance(0.3)) text += "Survey of the north bank, May 2024" + line_end;
  if (random.chance(0.5)) {
    random.shuffle(table.columns);
    const std::string unit = random.chance(0.3) ? " (m)" : "";
    add_row([&](const auto& column) { return column.name + unit; });
  }
  if (random.chance(0.3)) text += std::to_string(table.rows) + line_end;
  for (std::size_t row = 0; row < table.rows; ++row) {
    add_row([&](const auto& column) {
      std::string number = fmt::format("{}", column.values[row]);
      std::replace(number.begin(), number.end(), '.', mark);
      return number;
    });
  }
  if (random.chance(0.2)) {
    text.insert(0, "\xef\xbb\xbf");
  } else if (random.chance(0.2)) {
    const std::endian order = pick_order(random);
    text = (random.chance(0.7) ? encode(0xfeff, {'u', 2}, order) : "") + utf16(text, order);
  }
  return sample;
}

}  // namespace

Sample random_sample(std::string_view format, Random& random) {
  if (format == "ply") return random_ply(random);
  if (format == "pcd") return random_pcd(random);
  if (format == "las") return random_las(random);
  if (format == "bin") return random_bin(random);
  if (format == "npy") return random_npy(random);
  if (format == "npz") return random_npz(random);
  return random_text(random);
}

std::string encode(double value, DType dtype, std::endian order) {
  std::string bytes = with_type(dtype, [&]<class T>(T /*zero*/) {
    if constexpr (std::is_same_v<T, Half>) {
      return bytes_of(to_half(value));
    } else {
      return bytes_of(static_cast<T>(value));
    }
  });
  if (order == std::endian::big) std::reverse(bytes.begin(), bytes.end());
  return bytes;
}

std::string npy_file(const std::string& dictionary, const std::string& data, int version) {
  const auto length = static_cast<double>(dictionary.size() + 1);
  return "\x93NUMPY" + encode(version, {'u', 2}) + encode(length, {'u', version == 1 ? 2U : 4U}) +
         dictionary + "\n" + data;
}

std::string zip_of(const std::map<std::string, std::string>& members, bool deflate) {
  const kwb::test::TempFolder folder;
  zip_t* const archive = zip_open((folder.path() / "zip").c_str(), ZIP_CREATE, nullptr);
  for (const auto& [name, bytes] : members) {
    zip_source_t* const source = zip_source_buffer(archive, bytes.data(), bytes.size(), 0);
    const zip_int64_t index = zip_file_add(archive, name.c_str(), source, 0);
    zip_set_file_compression(archive, index, deflate ? ZIP_CM_DEFLATE : ZIP_CM_STORE, 0);
  }
  if (zip_close(archive) != 0) throw std::runtime_error(zip_strerror(archive));
  return folder.contents().at("zip");
}

std::string las_header(std::uint64_t count, int minor, int stride, const Xyz& origin) {
  constexpr std::uint32_t kDataOffset = 400;  // leaves a gap, as variable-length records do
  std::string header = "LASF" + std::string(kDataOffset - 4, 0);
  const auto put = [&](std::size_t at, const std::string& bytes) {
    header.replace(at, bytes.size(), bytes);
  };
  put(24, bytes_of<char, char>(1, static_cast<char>(minor)));
  put(96, bytes_of(kDataOffset));
  put(105, bytes_of<std::uint16_t>(stride));
  put(minor < 4 ? 107 : 247, minor < 4 ? bytes_of<std::uint32_t>(count) : bytes_of(count));
  put(131, bytes_of(0.001, 0.001, 0.001, origin));
  return header;
}

std::string utf16(std::string_view text, std::endian order) {
  std::string wide;
  for (const char letter : text) wide += encode(letter, {'u', 2}, order);
  return wide;
}

}  // namespace kwb::io::test
