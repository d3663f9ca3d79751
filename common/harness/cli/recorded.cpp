#include "common/harness/cli/recorded.hpp"

#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "common/base/error.hpp"

namespace kwb::cli {
namespace {

Recording read_recording(const std::filesystem::path& file) {
  const std::map<std::string, double> milliseconds_in{
      {"ns", 1e-6}, {"us", 1e-3}, {"ms", 1}, {"s", 1e3}};
  const auto json = nlohmann::json::parse(std::ifstream(file));
  const auto& context = json.at("context");
  if (context.at("backend") != "gpu") throw InputError("it was not recorded on a GPU");
  Recording recording{context.at("card"), context.at("default_input"), {}};
  for (const auto& run : json.at("benchmarks")) {
    const std::string name = run.at("run_name");  // VARIANT/STAGE/INPUT
    const std::size_t stage = name.find('/') + 1;
    const std::size_t input = name.find('/', stage) + 1;
    if (run.at("run_type") != "iteration" || run.value("error_occurred", false) ||
        name.substr(input) != recording.input) {
      continue;
    }
    recording.milliseconds[name.substr(stage, input - stage - 1)][name.substr(0, stage - 1)]
        .push_back(run.at("real_time").get<double>() * milliseconds_in.at(run.at("time_unit")));
  }
  return recording;
}

}  // namespace

std::vector<Recording> read_recordings(const std::filesystem::path& results,
                                       const std::string& chapter) {
  std::set<std::filesystem::path> files;
  std::error_code absent;
  for (const auto& card : std::filesystem::directory_iterator(results, absent)) {
    const auto file = card.path() / (chapter + ".json");
    if (card.path().filename() != "inspect" && exists(file, absent)) files.insert(file);
  }
  std::vector<Recording> recordings;
  for (const auto& file : files) {
    try {
      recordings.push_back(read_recording(file));
    } catch (const std::exception& error) {
      fmt::print(stderr, "Skipping {}: {}\n", file.string(), error.what());
    }
  }
  return recordings;
}

}  // namespace kwb::cli
