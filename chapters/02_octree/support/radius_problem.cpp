// The radius search, and its check.
#include <fmt/format.h>

#include <algorithm>

#include "chapters/02_octree/extras/radius.hpp"
#include "chapters/02_octree/support/reference.hpp"
#include "chapters/02_octree/support/search_problem.hpp"
#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace kwb::octree {
namespace {

constexpr VariantInfo kRadiusMode{
    .name = "radius",
    .idea = "Count each query's hits, scan the counts, write and sort.",
    .file = "radius.cu",
    .role = Role::kSide};

class RadiusProblem : public SearchProblem {
 public:
  RadiusProblem(CloudPair clouds, std::vector<float> radii)
      : SearchProblem(std::move(clouds)), radii_(std::move(radii)) {
    if (!one_for_all() && radii_.size() != queries().size()) {
      throw InputError(fmt::format("There are {} radii for {} queries.", with_commas(radii_.size()),
                                   with_commas(queries().size())));
    }
    for (std::size_t query = 0; query < radii_.size(); ++query) {
      if (radii_[query] >= 0) continue;
      throw InputError(fmt::format("The radius{} is {}; it must be 0 or more.",
                                   one_for_all() ? "" : " of query " + with_commas(query),
                                   radii_[query]));
    }
    within_ = one_for_all() ? Within{.radius = radii_.front()} : Within{.radii = add_input(radii_)};
  }

  [[nodiscard]] std::string describe() const override {
    return SearchProblem::describe() + (one_for_all() ? fmt::format(", within {}", radii_.front())
                                                      : ", each with its own radius");
  }

  [[nodiscard]] const VariantInfo& runs_as(const VariantInfo& /*asked*/) const override {
    return kRadiusMode;
  }

  [[nodiscard]] std::map<std::string, io::Array> results(const Call& /*call*/) const override {
    return {{"offsets", io::make_array(hits_.offsets.to_host(), {hits_.offsets.size()})},
            {"index", io::make_array(hits_.index.to_host(), {hits_.index.size()})}};
  }

  [[nodiscard]] std::string remark(const Call& /*call*/) override {
    return "Hits: " + with_commas(hits_.index.size()) + ".";
  }

  void poison_outputs(unsigned char byte) override {
    hits_.offsets.fill(byte);
    hits_.index.fill(byte);
  }

 protected:
  std::any build(const Call& call) override {
    return build_forest(as_batch(device_points()), call.scratch, call.stream);
  }

  void search(const std::any& tree, const Call& call) override {
    find_within(tree, as_batch(device_queries()), within_, hits_, call.scratch, call.stream);
  }

  Verdict check_search() override {
    const std::vector<std::int64_t> offsets = hits_.offsets.to_host();
    const std::vector<int> index = hits_.index.to_host();
    if (offsets.size() != queries().size() + 1 || offsets.front() != 0 ||
        offsets.back() != std::ssize(index) || !std::ranges::is_sorted(offsets)) {
      Verdict verdict;
      verdict.fail("the offsets do not rise from 0 to the number of hits");
      return verdict;
    }
    const KdTree* tree = kd_tree();
    const auto found = [&](std::size_t query) {
      return std::span(index).subspan(offsets[query], offsets[query + 1] - offsets[query]);
    };
    return check_each(
        [&](std::size_t query) { return std::ranges::equal(found(query), expected(query, tree)); },
        [&](std::size_t query) {
          return fmt::format("the {} hits of query {} are not its {} neighbours in ascending order",
                             found(query).size(), query, expected(query, tree).size());
        });
  }

  [[nodiscard]] std::size_t result_bytes() const override {
    return hits_.offsets.bytes() + hits_.index.bytes();
  }

 private:
  [[nodiscard]] bool one_for_all() const { return radii_.size() == 1; }

  [[nodiscard]] std::vector<int> expected(std::size_t row, const KdTree* tree) const {
    const Point query = queries()[row];
    const float radius = radii_[one_for_all() ? 0 : row];
    if (tree == nullptr || !all_finite(query)) return reference_within(points(), query, radius);
    std::vector<int> hits;
    for (const auto& hit : tree->within(query, reach2(radius))) hits.push_back(hit.index);
    std::ranges::sort(hits);
    return hits;
  }

  std::vector<float> radii_;
  Within within_;
  Hits hits_;
};

}  // namespace

std::unique_ptr<Problem> make_radius_problem(CloudPair clouds, std::vector<float> radii) {
  return std::make_unique<RadiusProblem>(std::move(clouds), std::move(radii));
}

}  // namespace kwb::octree
