// .npy and .npz files, and conversion between element types.
#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "common/io/array_files.hpp"
#include "common/io/scalar.hpp"
#include "tests/io/support/files.hpp"
#include "tests/io/support/samples.hpp"

namespace kwb::io::test {
namespace {

std::string npy(const std::string& descr, const std::string& shape, const std::string& data,
                const std::string& fortran = "False") {
  return npy_file(
      "{'descr': " + descr + ", 'fortran_order': " + fortran + ", 'shape': " + shape + "}", data);
}

Array read_bytes(const std::string& bytes) { return read_npy(TempFolder().write("a.npy", bytes)); }

template <class To, class From>
std::string conversion_error(From value) {
  return refusal([&] { values_as<To>(make_array(std::vector<From>{{}, value}, {1, 2}), "a"); });
}

const std::string kOnePoint = npy("'<f4'", "(1, 3)", bytes_of(1.0F, 2.0F, 3.0F));

}  // namespace

TEST_CASE("npy: Fortran order and big-endian bytes arrive in C order") {
  std::string data;
  for (const int value : {0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11}) {
    data += encode(value, {'i', 8}, std::endian::big);
  }
  const Array array = read_bytes(npy("'>i8'", "(2, 3, 2)", data, "True"));
  CHECK(array.shape == Shape{2, 3, 2});
  CHECK(values_as<int>(array, "a") == std::vector{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
}

TEST_CASE("npy: scalars, empty arrays, bools and the headers of other writers") {
  CHECK(values_as<int>(read_bytes(npy("'|b1'", "()", "\1")), "a") == std::vector{1});
  CHECK(read_bytes(npy("'<f8'", "(0, 3)", "", "True")).shape == Shape{0, 3});
  CHECK(
      read_bytes(npy_file(R"({"shape":(2L,),"fortran_order":False,u'descr':"u1"})", "ab")).shape ==
      Shape{2});
}

TEST_CASE("npy: named fields may sit among strings, sub-arrays and nested records") {
  const std::string descr =
      "[('tag', '<U1'), (('Height', 'z'), '<f4'), ('rgb', '|u1', (3,)), ('', '|V1'), "
      "('y', '<i4'), ('n', [('x', '<f4')]), ('t', '<M8[ns]'), ('x', '<f8')]";
  const std::string file = npy(descr, "(1,)", bytes_of(0, 3.0F, 0, 2, 9.0F, 0.0, 1.0));
  CHECK(positions(read_as("a.npy", file))[0] == Xyz{1, 2, 3});
  check_refusal([&] { read_bytes(file); }, "named fields");
}

TEST_CASE("npy: an image of points is a cloud, and other shapes are not") {
  const std::string data(12, 1);
  CHECK(read_as("a.npy", npy("'u1'", "(2, 2, 3)", data)).points.size() == 4);
  CHECK(read_as("a.npy", npy("'<f8'", "(0,)", "")).points.empty());
  check_refusal("a.npy", npy("'u1'", "(6, 2)", data), "[6,2]");
  check_refusal("a.npy", npy("'u1'", "(12,)", data), "[12]");
  check_refusal("a.npy", npy("'u1'", "(3, 4)", data), "ambiguous");
  check_refusal("a.npy", npy("'<i8'", "(1, 3)", bytes_of<std::int64_t>((1LL << 53) + 1, 0.0, 0.0)),
                "2^53");
}

TEST_CASE("npy: pickles and damaged headers are refused") {
  check_refusal("a.npy", npy("'|O'", "(1,)", "\x80\4."), "never loaded");
  check_refusal("a.npy", npy("[('x', '<f4'), ('o', '|O')]", "(1,)", "\x80\4."), "never loaded");
  check_refusal("a.npy", "\x80\4.", "never loaded");
  check_refusal("a.npy", "1 2 3", "not an .npy file");
  check_refusal("a.npy", npy_file("{}", "", 4), "version 4");
  check_refusal("a.npy", npy_file("{'descr': '<f4'}", ""), "needs descr, fortran_order and shape");
  check_refusal("a.npy", npy("'<c8'", "(0, 3)", ""), "<c8");
  check_refusal("a.npy", npy("'<f4'", "(-1, 3)", ""), "damaged");
  check_refusal("a.npy", npy("'<f4'", "(4294967296, 4294967296, 0)", ""), "too large");
  check_refusal("a.npy", npy("[]", "(1,)", ""), "empty");
  std::string nested;
  for (int depth = 0; depth < 5000; ++depth) nested += "[('a',";
  check_refusal("a.npy", npy(nested, "(1,)", ""), "damaged");
}

TEST_CASE("a folder and an .npz file give the same arrays") {
  const std::map<std::string, std::string> members{{"points.npy", kOnePoint},
                                                   {"queries.NPY", npy("'u1'", "(1, 3)", "\4\5\6")},
                                                   {"meta.npy", npy("'|O'", "()", "")}};
  const TempFolder folder;
  for (const auto& [name, bytes] : members) folder.write(name, bytes);
  for (const auto& input : {folder.path(), folder.write("a.NPZ", zip_of(members)),
                            folder.write("b.npz", zip_of(members, false))}) {
    CHECK(positions(read_cloud(input))[0] == Xyz{1, 2, 3});
    CHECK(positions(read_cloud(input, {.array_name = "queries"}))[0] == Xyz{4, 5, 6});
    CHECK(find_array(input, "points").has_value());
    CHECK(!find_array(input, "radii").has_value());
    check_refusal([&] { read_array(input, "radii"); }, "has no radii.npy. It has \"meta, points");
    check_refusal([&] { read_array(input, "meta"); }, "never loaded");
  }
  check_refusal([&] { find_array(folder.path() / "absent", "a"); }, "No such file");
  check_refusal([&] { find_array(folder.path() / "points.npy", "a"); }, "not a folder");
}

TEST_CASE("npz: a lone array is the cloud, but never stands in for another array") {
  const std::string archive = zip_of({{"arr_0.npy", kOnePoint}});
  CHECK(all_notes(read_as("a.npz", archive)) == "Took the only array, \"arr_0\".");
  check_refusal([&] { read_as("a.npz", archive, {.array_name = "queries"}); }, "no queries.npy");
}

TEST_CASE("a message shows a file's own text only in short, and without control characters") {
  check_refusal("a.npz", zip_of({{"a\r\nb.npy", "junk"}}), "a.npz:a??b.npy: this is not");
  check_refusal("a.npz", zip_of({{std::string(5000, 'n') + ".npy", "junk"}}),
                "a.npz:" + std::string(60, 'n') + "...: this is not");
  std::string extents;
  for (int axis = 0; axis < 64; ++axis) extents += "10000000000000000000,";
  check_refusal("a.npy", npy("'<f4'", fmt::format("({})", extents), ""), "0... is too large");
}

TEST_CASE("npz: no cut or flipped byte gives other points") {
  for (const bool deflate : {false, true}) {
    const std::string archive = zip_of({{"points.npy", kOnePoint}}, deflate);
    for (std::size_t at = 0; at < archive.size(); ++at) {
      CHECK(refusal([&] { read_as("a.npz", archive.substr(0, at)); }) != "no error");
      std::string flipped = archive;
      flipped[at] ^= 0x10;
      refusal([&] { CHECK(positions(read_as("a.npz", flipped)) == std::vector<Xyz>{{1, 2, 3}}); });
    }
  }
}

TEST_CASE("a value that does not fit its new type is named") {
  CHECK(conversion_error<int>(std::int64_t{1} << 31) ==
        "a[0,1] is 2147483648, which i32 cannot hold.");
  CHECK(conversion_error<int>(-(std::int64_t{1} << 31)) == "no error");
  CHECK(conversion_error<std::uint16_t>(-1) == "a[0,1] is -1, which u16 cannot hold.");
  CHECK(conversion_error<int>(1.5) == "a[0,1] is 1.5, which i32 cannot hold.");
  CHECK(conversion_error<int>(std::nan("")) == "a[0,1] is nan, which i32 cannot hold.");
  CHECK(conversion_error<std::int64_t>(0x1p63) != "no error");
  CHECK(conversion_error<float>(1e39) == "a[0,1] is 1e+39, which f32 cannot hold.");
  CHECK(conversion_error<float>(std::numeric_limits<double>::infinity()) == "no error");
  CHECK(conversion_error<Half>(65519.0F) == "no error");
  CHECK(conversion_error<Half>(65520.0F) == "a[0,1] is 65520, which f16 cannot hold.");
}

TEST_CASE("halves convert exactly, and ties round to even") {
  CHECK(to_double(Half{0xc000}) == -2);
  CHECK(to_double(Half{0x0001}) == 0x1p-24);
  CHECK(to_double(Half{0x7bff}) == 65504);
  CHECK(std::isnan(to_double(to_half(std::nan("")))));
  int wrong = 0;
  for (std::uint16_t bits = 0; bits < 0x7bff; ++bits) {
    const double value = to_double(Half{bits});
    const double tie = (value + to_double(static_cast<Half>(bits + 1))) / 2;
    if (to_half(value) != Half{bits} || to_half(tie) != static_cast<Half>(bits + bits % 2)) ++wrong;
  }
  CHECK(wrong == 0);
}

}  // namespace kwb::io::test
