// The search for the k nearest points, and its check.
#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "chapters/02_octree/extras/forest.hpp"
#include "chapters/02_octree/support/reference.hpp"
#include "chapters/02_octree/support/search_problem.hpp"
#include "chapters/02_octree/support/tolerance.hpp"

namespace kwb::octree {
namespace {

constexpr VariantInfo kKNearestMode{.name = "k_nearest",
                                    .idea = "A warp merges each leaf into one query's list.",
                                    .file = "k_nearest.cu",
                                    .role = Role::kSide};

class KNearestProblem : public SearchProblem {
 public:
  KNearestProblem(CloudPair clouds, int k)
      : SearchProblem(std::move(clouds)),
        k_(k),
        places_(queries().size() * k_),
        answers_{add_output<int>(places_), add_output<float>(places_)} {}

  [[nodiscard]] std::string describe() const override {
    return SearchProblem::describe() + fmt::format(", the {} nearest", k_);
  }

  [[nodiscard]] const VariantInfo& runs_as(const VariantInfo& /*asked*/) const override {
    return kKNearestMode;
  }

  [[nodiscard]] std::map<std::string, io::Array> results(const Call& /*call*/) const override {
    const io::Shape shape{queries().size(), k_};
    return {{"index", io::make_array(download(answers_.index, places_), shape)},
            {"dist2", io::make_array(download(answers_.dist2, places_), shape)}};
  }

 protected:
  std::any build(const Call& call) override {
    return build_forest(as_batch(device_points()), call.scratch, call.stream);
  }

  void search(const std::any& tree, const Call& call) override {
    find_k_nearest(tree, as_batch(device_queries()), static_cast<int>(k_), INFINITY, answers_,
                   call.scratch, call.stream);
  }

  void build_and_search(const Call& call) override {
    k_nearest(as_batch(device_points()), as_batch(device_queries()), static_cast<int>(k_), answers_,
              call.scratch, call.stream);
  }

  // Each place must hold a point that is as near as the reference's there. The order is strict, so
  // no point can be listed twice.
  Verdict check_search() override {
    const std::vector<int> indices = download(answers_.index, places_);
    const std::vector<float> dist2 = download(answers_.dist2, places_);
    const KdTree* tree = kd_tree();
    const auto first_wrong = [&](std::size_t query) {
      const std::vector<double> least = expected(queries()[query], tree);
      const auto is_right = [&](std::size_t rank) {
        const std::size_t at = query * k_ + rank;
        const int index = indices[at];
        if (rank >= least.size()) return index == -1 && dist2[at] == INFINITY;
        if (index < 0 || index >= std::ssize(points()) || !all_finite(points()[index]))
          return false;
        const double exact = exact_dist2(points()[index], queries()[query]);
        return within(dist2[at], exact, rounding_bound(exact)) && ties_with(exact, least[rank]) &&
               (rank == 0 ||
                std::pair(dist2[at - 1], indices[at - 1]) < std::pair(dist2[at], index));
      };
      std::size_t rank = 0;
      while (rank < k_ && is_right(rank)) ++rank;
      return rank;
    };
    return check_each([&](std::size_t query) { return first_wrong(query) == k_; },
                      [&](std::size_t query) {
                        const std::size_t rank = first_wrong(query);
                        return fmt::format(
                            "query {} has point {} at a squared distance of {}, "
                            "which does not belong in place {}",
                            query, indices[query * k_ + rank], dist2[query * k_ + rank], rank);
                      });
  }

  [[nodiscard]] std::size_t result_bytes() const override {
    return places_ * (sizeof(int) + sizeof(float));
  }

 private:
  [[nodiscard]] std::vector<double> expected(Point query, const KdTree* tree) const {
    if (tree == nullptr || !all_finite(query)) return reference_k_dist2(points(), query, k_);
    std::vector<double> least;
    for (const auto& found : tree->nearest(query, k_)) least.push_back(found.dist2);
    return least;
  }

  std::size_t k_;
  std::size_t places_;
  Answers answers_;
};

}  // namespace

std::unique_ptr<Problem> make_k_nearest_problem(CloudPair clouds, int k) {
  return std::make_unique<KNearestProblem>(std::move(clouds), k);
}

}  // namespace kwb::octree
