#include <cstdio>
#include <kwb/kernels.hpp>
#include <vector>

int main() try {
  kwb::require_device();
  const kwb::DeviceBuffer<kwb::Point> points(
      std::vector<kwb::Point>{{0, 0, 0}, {1, 0, 0}, {2, 0, 0}});
  const kwb::DeviceBuffer<float> means(points.size());
  kwb::Scratch scratch;
  kwb::knn::mean_dist2(points.data(), points.size(), means.data(), scratch, nullptr);
  for (const float mean : means.to_host()) std::printf("%g ", mean);

  kwb::octree::Hits hits;
  kwb::octree::radius_search({points.data(), 3}, {points.data(), 1}, 1.5F, hits, scratch);
  std::printf("%zu ", hits.index.size());
  std::printf("%zu\n", kwb::tiles::tile_count({}, 1));
  return 0;
} catch (const kwb::NoDevice& reason) {
  std::printf("%s\n", reason.what());
  return 77;
}
