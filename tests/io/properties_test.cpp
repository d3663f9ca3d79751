// What holds for every file of every format, on seeded random files.
#include "common/io/reader.hpp"
#include "tests/io/support/exercise.hpp"
#include "tests/io/support/files.hpp"
#include "tests/io/support/samples.hpp"

namespace kwb::io::test {
namespace {

void for_samples(int count,
                 const std::function<void(const std::string&, const Sample&, Random&)>& check) {
  for (const std::string_view name : kFormats) {
    const std::string format(name);
    for (int seed = 0; seed < count; ++seed) {
      INFO(format, ", seed ", seed);
      Random random(seed);
      check(format, random_sample(format, random), random);
    }
  }
}

void damage(std::string& bytes, Random& random) {
  constexpr std::array kWords{"0",   "-1", "4294967296", "18446744073709551615",
                              "nan", "\n", "\"",         ","};
  const std::size_t at = random.below(bytes.size());
  const std::size_t kind = random.below(3);
  if (kind == 0) bytes[at] = static_cast<char>(random.bits());
  if (kind == 1) bytes.replace(at, random.below(20), " ");
  if (kind == 2) bytes.replace(at, random.below(2), kWords[random.below(kWords.size())]);
}

}  // namespace

TEST_CASE("any layout gives back its points, rounded once after centring") {
  for_samples(300, [](const std::string& format, const Sample& sample, Random& /*random*/) {
    const Cloud cloud = read_as("a." + format, sample.bytes);
    if (sample.is_float) CHECK(cloud.centre == Centre{});
    std::vector<Xyz> expected = sample.points;
    double worst_error = 0;
    for (Xyz& point : expected) {
      for (std::size_t axis = 0; axis < 3; ++axis) {
        const double exact = point[axis];
        point[axis] = static_cast<float>(exact - cloud.centre[axis]) + cloud.centre[axis];
        worst_error = std::max(worst_error, std::abs(point[axis] - exact));
      }
    }
    CHECK(positions(cloud) == expected);
    CHECK(worst_error < 1e-5);  // a float at 5,400,000 has steps of 0.5
  });
}

TEST_CASE("a binary file that is cut anywhere is refused") {
  for_samples(12, [](const std::string& format, const Sample& sample, Random& /*random*/) {
    if (sample.is_text) return;
    for (std::size_t size = 0; size < sample.bytes.size(); ++size) {
      const bool is_whole_rows = format == "bin" && size % 16 == 0;
      if (exercise_parsers(format, sample.bytes.substr(0, size)) != is_whole_rows) FAIL(size);
    }
    CHECK(exercise_parsers(format, sample.bytes));
  });
}

TEST_CASE("a damaged file is read or refused, and nothing worse") {
  for_samples(1500, [](const std::string& format, const Sample& sample, Random& random) {
    std::string bytes = sample.bytes;
    for (std::size_t left = 1 + random.below(3); left > 0; --left) damage(bytes, random);
    CHECK_NOTHROW(exercise_parsers(format, bytes));
  });
}

TEST_CASE("lines are whole wherever the buffer ends") {
  Random random(1);
  std::vector<std::string> lines;
  std::string text;
  while (text.size() < 3'000'000) {
    const std::size_t length = random.chance(0.0005) ? 300'000 : 1 + random.below(600);
    lines.emplace_back(length, static_cast<char>('a' + random.below(26)));
    text += lines.back() + std::array{"\n", "\r\n", "\r"}[random.below(3)];
  }
  std::string_view rest = text;
  Reader reader("text", text.size(), [&](char* into, std::size_t count) {
    const std::size_t given = rest.copy(into, 1 + random.below(count));
    rest.remove_prefix(given);
    return given;
  });
  std::vector<std::string> found;
  while (const auto line = reader.line()) found.emplace_back(*line);
  CHECK(found == lines);
  CHECK(reader.line_number() == lines.size());
}

TEST_CASE("files of many buffers give back their points") {
  std::vector<Xyz> expected;
  std::string text;
  std::string floats;
  for (int row = 0; row < 50'000; ++row) {
    expected.push_back({static_cast<double>(row), 2, 3});
    text += std::to_string(row) + " 2 3\r\n";
    floats += bytes_of(static_cast<float>(row), 2.0F, 3.0F, 0.0F, 0.0F);
  }
  CHECK(positions(read_as("a.xyz", text)) == expected);
  CHECK(positions(read_as("a.xyz", utf16(text, std::endian::big))) == expected);
  CHECK(positions(read_as("a.pcd.bin", floats)) == expected);
  const auto array = npy_file("{'descr':'<f4','fortran_order':False,'shape':(50000,5)}", floats);
  CHECK(positions(read_as("a.npz", zip_of({{"points.npy", array}}))) == expected);
}

}  // namespace kwb::io::test
