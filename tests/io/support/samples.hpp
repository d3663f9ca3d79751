// Valid files of each format, laid out at random, with the points that they hold.
#pragma once

#include <array>
#include <bit>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/random.hpp"
#include "common/io/coordinates.hpp"

namespace kwb::io::test {

// Each is also a file extension.
constexpr std::array<std::string_view, 7> kFormats{"ply", "pcd", "las", "bin", "npy", "npz", "txt"};

struct Sample {
  std::string bytes;
  std::vector<Xyz> points;
  bool is_float = false;  // so not centred
  bool is_text = false;
};

Sample random_sample(std::string_view format, Random& random);

// `value` as a binary file stores it.
std::string encode(double value, DType dtype, std::endian order = std::endian::little);

template <class... T>
std::string bytes_of(T... values) {
  return (std::string(reinterpret_cast<const char*>(&values), sizeof(T)) + ...);
}

std::string npy_file(const std::string& dictionary, const std::string& data, int version = 1);

// A zip archive of `members`.
std::string zip_of(const std::map<std::string, std::string>& members, bool deflate = true);

// A version 1.`minor` header for points of `stride` bytes, in millimetres from `origin`.
std::string las_header(std::uint64_t count, int minor = 2, int stride = 20, const Xyz& origin = {});

// ASCII text in UTF-16, without a byte-order mark.
std::string utf16(std::string_view text, std::endian order);

}  // namespace kwb::io::test
