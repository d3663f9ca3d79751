#include "tests/pooling/support.hpp"

#include "chapters/03_pooling/support/chapter.hpp"

const kwb::Chapter& kwb::test::chapter_under_test() { return pooling::chapter(); }

namespace kwb::pooling {

VariantList variants_without_peers() {
  VariantList own = variants<Operation>();
  std::erase_if(own, [](const VariantInfo* variant) {
    return operation_of<Operation>(*variant).pool == nullptr;
  });
  return own;
}

std::vector<float> pooled_by(const Frustum& frustum, std::string_view variant) {
  const Uploaded uploaded(frustum);
  const DeviceBuffer<float> pooled(cell_count(frustum.shape, frustum.grid) *
                                   frustum.shape.channels);
  pooled.fill(kPoison);
  Scratch scratch;
  pool(uploaded.input, pooled.data(), scratch, nullptr, variant);
  return pooled.to_host();
}

std::vector<float> result_of(const Problem& problem, const Call& call, const std::string& name) {
  return io::values_as<float>(problem.results(call).at(name), name);
}

}  // namespace kwb::pooling
