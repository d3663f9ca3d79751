// From addresses in this program to its source.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/cpu/report/report.hpp"

namespace kwb::cpu {

// Return addresses, innermost first.
using CallStack = std::vector<std::uintptr_t>;

// Looks many addresses up at once, which is much faster than leaving it to the next two functions.
void look_up(const std::vector<std::uintptr_t>& return_addresses);

// The innermost line that is in no header of the system or of the CPU backend.
std::optional<Place> place_of(const CallStack& stack);

// "search<4>": without namespaces and parameters. Empty if unknown.
std::string function_name(const void* function);

// Relative to the workbook's root if it lies below it, else to the working directory likewise.
std::string short_path(const std::string& file);

// Empty if the file cannot be read.
std::string source_line(const Place& place);

}  // namespace kwb::cpu
