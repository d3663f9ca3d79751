#include "tests/io/support/exercise.hpp"

#include <algorithm>
#include <stdexcept>

#include "common/base/error.hpp"
#include "common/io/centring.hpp"
#include "common/io/encoding.hpp"
#include "common/io/formats.hpp"
#include "common/io/npy.hpp"

namespace kwb::io::test {
namespace {

template <class Action>
bool is_accepted(const Action& action) {
  try {
    action();
    return true;
  } catch (const InputError& error) {
    const std::string_view message = error.what();
    const auto is_printable = [](char letter) { return letter >= ' ' && letter <= '~'; };
    if (message.size() > 600 || !std::all_of(message.begin(), message.end(), is_printable)) {
      throw std::logic_error("a message repeats raw input");
    }
    return false;
  }
}

Coordinates parse(std::string_view format, Reader raw) {
  if (format == "las") return parse_las(raw);
  if (format == "bin") return parse_lidar_bin(raw, {});
  if (format == "npy") return parse_npy_cloud(raw);
  Reader reader = decode_text(std::move(raw));
  if (format == "ply") return parse_ply(reader);
  if (format == "pcd") return parse_pcd(reader);
  return parse_text(reader);
}

}  // namespace

bool exercise_parsers(std::string_view format, std::string_view bytes) {
  Reader reader = Reader::of_memory("input", bytes);
  if (format == "ply") is_accepted([&] { parse_ply_properties(reader, {"x", "red"}); });
  if (format == "npy") {
    is_accepted([&] {
      const Array array = parse_npy(reader);
      is_accepted([&] { values_as<Half>(array, "input"); });
      is_accepted([&] { values_as<float>(array, "input"); });
      values_as<std::int32_t>(array, "input");
    });
  }
  return is_accepted([&] {
    const Cloud cloud = centre_cloud(parse(format, Reader::of_memory("input", bytes)), {}, "input");
    const std::size_t best_compression = format == "pcd" ? 88 : 1;
    if (3 * cloud.points.size() > best_compression * bytes.size()) {
      throw std::logic_error("more points than the input could hold");
    }
  });
}

}  // namespace kwb::io::test
