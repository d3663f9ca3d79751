#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "common/io/array_files.hpp"
#include "tests/io/support/files.hpp"

namespace kwb::io::test {
namespace {

namespace fs = std::filesystem;

Array filled(std::uint8_t value, std::size_t count = 3) {
  return {dtype_of<std::uint8_t>(), {count}, std::vector(count, std::byte{value})};
}

// Writes beyond this size fail part of the way, as on a full disk.
void limit_file_size(rlim_t bytes) {
  const rlimit limit{bytes, bytes};
  setrlimit(RLIMIT_FSIZE, &limit);
}

}  // namespace

TEST_CASE("arrays are written as NumPy writes them, and read back") {
  const TempFolder folder;
  const std::map<std::string, Array> arrays{{"a", filled('x')},
                                            {"b", make_array(std::vector{1.5, 2.5}, {2, 1})},
                                            {"c", make_array(std::vector<float>{}, {0, 4})},
                                            {"d", make_array(std::vector{7}, {})}};
  write_arrays(folder.path() / "new/deep/", arrays);
  for (const auto& [name, written] : arrays) {
    const Array array = read_array(folder.path() / "new/deep", name);
    CHECK(array.dtype == written.dtype);
    CHECK(array.shape == written.shape);
    CHECK(array.data == written.data);
  }
  const auto contents = folder.contents();
  CHECK(contents.size() == 6);  // two folders, four files, nothing hidden
  CHECK(contents.at("new/deep/a.npy") ==
        std::string("\x93NUMPY\1\0\x76\0", 10) +
            "{'descr': '|u1', 'fortran_order': False, 'shape': (3,), }" + std::string(60, ' ') +
            "\nxxx");
}

TEST_CASE("writing replaces its own files, keeps their permissions, and touches no other") {
  const TempFolder folder;
  fs::permissions(folder.write("a.npy", "old"), fs::perms::owner_all);
  folder.write("notes.txt", "mine");
  write_arrays(folder.path(), {{"a", filled(2)}});
  CHECK(read_array(folder.path(), "a").data == filled(2).data);
  CHECK(fs::status(folder.path() / "a.npy").permissions() == fs::perms::owner_all);
  CHECK(folder.contents().size() == 2);
  CHECK(folder.contents().at("notes.txt") == "mine");
}

TEST_CASE("a write that fails leaves the folder as it was") {
  const TempFolder folder;
  write_arrays(folder.path(), {{"a", filled(1)}, {"c", filled(1)}});
  fs::create_directory(folder.path() / "d.npy");
  const auto before = folder.contents();

  SUBCASE("the disk fills during the last file") {
    for (const fs::path& target : {folder.path(), folder.path() / "new/deep"}) {
      CHECK(in_child_process([&] {
              limit_file_size(1000);
              const auto write = [&] {
                write_arrays(target, {{"a", filled(2)}, {"c", filled(2, 2000)}});
              };
              return refusal(write).ends_with("c.npy: File too large. Nothing was changed.") ? 2
                                                                                             : 0;
            }) == 2);
    }
  }
  SUBCASE("the disk fills during a text file") {
    CHECK(in_child_process([&] {
            limit_file_size(2);
            return refusal([&] { write_text(folder.path() / "a.npy", "text"); }) == "no error" ? 0
                                                                                               : 2;
          }) == 2);
  }
  SUBCASE("the last file cannot take its place") {
    check_refusal(
        [&] {
          write_arrays(folder.path(), {{"a", filled(2)}, {"b", filled(2)}, {"d", filled(2)}});
        },
        "d.npy: Is a directory");
  }
  SUBCASE("the folder is a file") {
    check_refusal(
        [&] {
          write_arrays(folder.path() / "a.npy", {{"a", filled(2)}});
        },
        "Cannot write");
  }
  SUBCASE("an array does not fit its shape") {
    check_refusal(
        [&] {
          write_arrays(folder.path(), {{"a", make_array(std::vector{1}, {2})}});
        },
        "shape [2]");
  }
  CHECK(folder.contents() == before);
}

TEST_CASE("an interrupt at any moment leaves one whole set of results") {
  const auto results = [](std::uint8_t value) {
    return std::map<std::string, Array>{
        {"a", filled(value, 100'000)}, {"b", filled(value)}, {"c", filled(value)}};
  };
  for (int trial = 0; trial < 30; ++trial) {
    const int signal = std::array{SIGINT, SIGTERM, SIGHUP}[trial % 3];
    const TempFolder folder;
    write_arrays(folder.path(), results(0));
    const int status = in_child_process([&] {
      std::signal(signal, SIG_DFL);
      std::thread([&] {
        usleep(300 * trial);
        kill(getpid(), signal);
      }).detach();
      for (int round = 1; round < 100'000; ++round) write_arrays(folder.path(), results(round));
      return 0;
    });
    CHECK(status == 128 + signal);
    CHECK(folder.contents().size() == 3);
    const auto value = static_cast<std::uint8_t>(read_array(folder.path(), "a").data[0]);
    for (const auto& [name, array] : results(value)) {
      CHECK(read_array(folder.path(), name).data == array.data);
    }
  }
}

TEST_CASE("text goes through a link, and to a device") {
  const TempFolder folder;
  fs::create_symlink(folder.write("real", "old"), folder.path() / "link");
  write_text(folder.path() / "link", "new");
  CHECK(fs::is_symlink(folder.path() / "link"));
  CHECK(folder.contents().at("real") == "new");
  REQUIRE(fs::is_character_file("/dev/full"));
  check_refusal([] { write_text("/dev/full", "text"); }, "Cannot write /dev/full");
}

}  // namespace kwb::io::test
