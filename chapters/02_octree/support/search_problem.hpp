// What the searches share: two clouds, and the stages.
#pragma once

#include <any>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "chapters/02_octree/octree.hpp"
#include "chapters/02_octree/support/problem.hpp"
#include "common/spatial/kd_tree.hpp"

namespace kwb::octree {

inline Batch as_batch(Cloud cloud) { return {cloud.points, cloud.count}; }

class SearchProblem : public Problem {
 public:
  explicit SearchProblem(CloudPair clouds);

  [[nodiscard]] std::string describe() const override;
  [[nodiscard]] std::vector<std::string> stages(const VariantInfo& variant) const override;
  void prepare(const Call& call) override;
  void run(const Call& call) override;
  Verdict check(const Call& call) override;
  [[nodiscard]] std::map<std::string, io::Array> inputs() const override;
  [[nodiscard]] std::map<std::string, double> counters(const Call& call) const override;

 protected:
  virtual std::any build(const Call& call);
  virtual void search(const std::any& tree, const Call& call) = 0;
  virtual void build_and_search(const Call& call) { search(build(call), call); }
  virtual Verdict check_search() = 0;
  [[nodiscard]] virtual std::size_t result_bytes() const = 0;

  [[nodiscard]] const std::vector<Point>& points() const { return clouds_.points; }
  [[nodiscard]] const std::vector<Point>& queries() const { return clouds_.queries; }
  [[nodiscard]] Cloud device_points() const { return device_points_; }
  [[nodiscard]] Cloud device_queries() const { return device_queries_; }

  // The fast reference, or null where the cloud is small enough for the plain one.
  const KdTree* kd_tree();

  // Asks is_right(query) on all cores, and fault(query) for the first that is not.
  [[nodiscard]] Verdict check_each(const std::function<bool(std::size_t)>& is_right,
                                   const std::function<std::string(std::size_t)>& fault) const;

 private:
  CloudPair clouds_;
  Cloud device_points_;
  Cloud device_queries_;
  std::any tree_;
  std::optional<KdTree> kd_tree_;
};

}  // namespace kwb::octree
