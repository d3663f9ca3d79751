// Checks on what the readers make of a file.
#pragma once

#include <doctest/doctest.h>

#include <functional>
#include <string>
#include <vector>

#include "common/io/cloud.hpp"
#include "common/io/coordinates.hpp"
#include "tests/fixture/temp_folder.hpp"

namespace kwb::io::test {

using kwb::test::TempFolder;

// Reads `bytes` as a file called `name`.
Cloud read_as(const std::string& name, const std::string& bytes, const CloudOptions& options = {});

// The points with their centre added back.
std::vector<Xyz> positions(const Cloud& cloud);

std::string all_notes(const Cloud& cloud);

// The message of the InputError that `action` throws, or "no error".
std::string refusal(const std::function<void()>& action);

// Checks that `action` throws an InputError whose message holds `words`.
void check_refusal(const std::function<void()>& action, const std::string& words);
void check_refusal(const std::string& name, const std::string& bytes, const std::string& words);

// Runs `action` in a new process. Gives what it returns, or 128 + the signal that ended it.
int in_child_process(const std::function<int()>& action);

}  // namespace kwb::io::test
