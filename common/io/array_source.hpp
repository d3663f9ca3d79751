// Finds a named array in a folder or an .npz file.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "common/io/reader.hpp"

namespace kwb::io {

// The names of the arrays, sorted.
std::vector<std::string> list_arrays(const std::filesystem::path& input);

// The array's .npy bytes. A missing one is an InputError that lists the others.
Reader open_array(const std::filesystem::path& input, const std::string& name);

}  // namespace kwb::io
