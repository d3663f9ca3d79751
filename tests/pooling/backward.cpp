// The backward pass. The fixture compares it with the reference; these tests need no reference.
#include <cmath>
#include <ostream>

#include "tests/pooling/support.hpp"

namespace kwb::pooling {
namespace {

// The loss whose gradient with respect to `pooled` is frustum.grad_pooled.
double loss(const Frustum& frustum, const std::vector<float>& grad_pooled) {
  const std::vector<float> pooled = pooled_by(frustum, "baseline");
  double sum = 0;
  for (std::size_t index = 0; index < pooled.size(); ++index) {
    sum += static_cast<double>(pooled[index]) * grad_pooled[index];
  }
  return sum;
}

// The loss is linear in each single value, so a central difference has rounding error alone.
void check_differences(Frustum& frustum, std::vector<float>& values,
                       const std::vector<float>& grad_pooled, const std::vector<float>& gradient) {
  constexpr float kStep = 4;
  REQUIRE(gradient.size() == values.size());
  for (std::size_t index = 0; index < values.size(); ++index) {
    const float original = values[index];
    values[index] = original + kStep;
    const double above = loss(frustum, grad_pooled);
    values[index] = original - kStep;
    const double below = loss(frustum, grad_pooled);
    values[index] = original;
    INFO("element ", index);
    CHECK(gradient[index] == doctest::Approx((above - below) / (2 * kStep)).epsilon(1e-4));
  }
}

}  // namespace

TEST_CASE("gradients match finite differences of the forward pass" *
          doctest::skip(test::observed())) {
  for (const Form form : {Form::kStored, Form::kFused}) {
    for (const int channels : {3, 4}) {
      Frustum frustum = awkward_frustum({2, 2, 3, 2, 2, channels}, {3, 2, 2}, form, 8);
      const auto grad_pooled = normal_values(cell_count(frustum.shape, frustum.grid) * channels, 9);
      frustum.grad_pooled = grad_pooled;
      const auto problem = make_problem(frustum);
      int passes = 0;
      test::check_variants(*problem, [&](const Call& call) {
        ++passes;
        const bool fused = form == Form::kFused;
        check_differences(frustum, frustum.rows, grad_pooled,
                          result_of(*problem, call, fused ? "grad_context" : "grad_features"));
        if (fused)
          check_differences(frustum, frustum.depth, grad_pooled,
                            result_of(*problem, call, "grad_depth"));
      });
      CHECK(passes == 1);
    }
  }
}

TEST_CASE("a dropped point's gradient is 0, even beside NaN") {
  const auto problem = make_problem({.shape = {.depths = 2, .rows = 2},
                                     .grid = {2, 1, 1},
                                     .form = Form::kFused,
                                     .voxels = {1, 0, 0, -1, 0, 0, 0, 0, 1, 2, 0, 0},
                                     .rows = {3, NAN},
                                     .depth = {2, 1, NAN, 1},
                                     .grad_pooled = std::vector<float>{NAN, 5}});
  test::check_variants(*problem, [&](const Call& call) {
    CHECK(result_of(*problem, call, "grad_depth") == std::vector<float>{15, 0, 0, 0});
    CHECK(result_of(*problem, call, "grad_context") == std::vector<float>{10, 0});
  });
}

}  // namespace kwb::pooling
