#include "common/io/cloud.hpp"

#include "common/io/array_source.hpp"
#include "common/io/formats.hpp"
#include "common/io/words.hpp"

namespace kwb::io {

Cloud read_cloud(const std::filesystem::path& input, const CloudOptions& options) {
  const std::string extension = lower_case(input.extension().string());
  const bool is_set = is_directory(input) || extension == ".npz";
  Reader reader = is_set ? open_array(input, options.array_name) : Reader::of_file(input);
  return centre_cloud(is_set || extension == ".npy" ? parse_npy_cloud(reader) : parse_ply(reader),
                      options.centre, reader.name());
}

std::map<std::string, std::vector<double>> read_ply_properties(
    const std::filesystem::path& file, const std::vector<std::string>& names) {
  Reader reader = Reader::of_file(file);
  return parse_ply_properties(reader, names);
}

}  // namespace kwb::io
