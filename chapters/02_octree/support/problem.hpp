#pragma once

#include <memory>
#include <vector>

#include "common/base/point.hpp"
#include "common/harness/problem.hpp"

namespace kwb::octree {

struct CloudPair {
  std::vector<Point> points;
  std::vector<Point> queries;
};

std::unique_ptr<Problem> make_nearest_problem(CloudPair clouds);
std::unique_ptr<Problem> make_approx_problem(CloudPair clouds);
std::unique_ptr<Problem> make_k_nearest_problem(CloudPair clouds, int k);

// `radii` has one for each query, or a single one for all.
std::unique_ptr<Problem> make_radius_problem(CloudPair clouds, std::vector<float> radii);

}  // namespace kwb::octree
