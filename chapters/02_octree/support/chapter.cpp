#include "chapters/02_octree/support/chapter.hpp"

#include "chapters/02_octree/octree.hpp"
#include "chapters/02_octree/support/problem.hpp"
#include "chapters/02_octree/support/scans.hpp"
#include "common/base/error.hpp"
#include "common/io/array_files.hpp"
#include "common/spatial/clouds.hpp"

namespace kwb::octree {
namespace {

std::vector<float> read_radii(const std::string& file, std::size_t queries) {
  const io::Array array = io::read_npy(file);
  if (array.shape != io::Shape{queries}) {
    throw InputError("--radius: " + file + " has shape " + io::to_string(array.shape) +
                     ", but a radius for each query is " + io::to_string(io::Shape{queries}) + ".");
  }
  return io::values_as<float>(array, file);
}

float parse_radius(const Options& options, const std::string& text) {
  const double radius = options.number("--radius").value_or(0);
  // Checked as a double, because a tiny negative one becomes 0 as a float.
  if (!(radius >= 0)) throw InputError("--radius must be 0 or more, not " + text + ".");
  return static_cast<float>(radius);
}

std::unique_ptr<Problem> in_chosen_mode(CloudPair clouds, const Options& options) {
  const std::optional<std::string> radius = options.text("--radius");
  const std::optional<int> k = options.integer("--k", 1, kMostNeighbours);
  if (options.has("--approx") + radius.has_value() + k.has_value() > 1) {
    throw InputError("--approx, --k and --radius are different searches: give one of them.");
  }
  if (options.has("--approx")) return make_approx_problem(std::move(clouds));
  if (k) return make_k_nearest_problem(std::move(clouds), *k);
  if (!radius) return make_nearest_problem(std::move(clouds));
  std::vector<float> radii = radius->ends_with(".npy")
                                 ? read_radii(*radius, clouds.queries.size())
                                 : std::vector{parse_radius(options, *radius)};
  return make_radius_problem(std::move(clouds), std::move(radii));
}

std::unique_ptr<Problem> builtin(std::size_t size, const Options& options) {
  constexpr double kLeastBytesPerPoint = 64;  // both inputs, the output, and the sorted cloud
  if (options.has("--queries")) throw InputError("--queries needs an INPUT: the cloud to search.");
  require_count(size, "points");
  require_device_memory(static_cast<double>(size) * kLeastBytesPerPoint);
  return in_chosen_mode(scan_pair(size), options);
}

std::unique_ptr<Problem> load(const std::filesystem::path& input, const Options& options) {
  io::Cloud cloud = load_cloud(input, options);
  const std::optional<std::string> queries_file = options.text("--queries");
  if (!queries_file && !is_directory(input) && input.extension() != ".npz") {
    throw InputError(input.string() + " is one cloud. Name the other with --queries FILE.");
  }
  io::Cloud queries = load_cloud(queries_file.value_or(input.string()), options,
                                 {.array_name = "queries", .centre = cloud.centre});
  return in_chosen_mode({std::move(cloud.points), std::move(queries.points)}, options);
}

std::unique_ptr<Problem> awkward(std::size_t size, std::uint64_t seed) {
  return make_nearest_problem(awkward_pair(size, seed));
}

}  // namespace

const Chapter& chapter() {
  static const Chapter octree{
      .name = "octree",
      .summary = "For each query, the nearest points of a cloud, or all points within a radius.",
      .variants = variants<Operation>(),
      .options = {{"--queries", "FILE", "The cloud of queries (default: INPUT's queries.npy)"},
                  {"--k", "N", "Find the N nearest points, up to 64"},
                  {"--radius", "R|FILE.npy",
                   "Find all points within R, or within each query's own radius"},
                  {"--approx", "", "Scan only the nearest leaf, and report the recall"},
                  columns_option(),
                  xyz_option()},
      .builtin_name = "scans",
      .size_unit = "points, and as many queries",
      .default_size = {.gpu = 1'000'000, .cpu = 4'000, .inspect = 1'024},
      .sweep_sizes = {10'000, 30'000, 100'000, 300'000, 1'000'000},
      .builtin = builtin,
      .load = load,
      .awkward = awkward};
  return octree;
}

}  // namespace kwb::octree
