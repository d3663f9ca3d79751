#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace kwb::cli {

// One card's times for the default built-in input.
struct Recording {
  std::string card;
  std::string input;
  // By stage, then by variant: the time of each repetition.
  std::map<std::string, std::map<std::string, std::vector<double>>> milliseconds;
};

// Reads RESULTS/*/CHAPTER.json. A file that cannot be used is skipped with a warning.
std::vector<Recording> read_recordings(const std::filesystem::path& results,
                                       const std::string& chapter);

}  // namespace kwb::cli
