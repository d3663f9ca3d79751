#include "chapters/03_pooling/support/problem.hpp"

#include <fmt/format.h>

#include <list>
#include <mutex>
#include <optional>
#include <utility>

#include "chapters/03_pooling/support/reference.hpp"
#include "chapters/03_pooling/support/rig.hpp"
#include "common/base/parallel.hpp"
#include "common/base/text.hpp"

namespace kwb::pooling {
namespace {

const VariantInfo& best() { return find_variant(variants<Operation>(), "best"); }

class PoolingProblem : public Problem {
  using Input = pooling::Input;  // not the base class's

 public:
  explicit PoolingProblem(Frustum frustum)
      : frustum_(std::move(frustum)),
        points_(point_count(frustum_.shape)),
        channels_(frustum_.shape.channels),
        sums_(cell_count(frustum_.shape, frustum_.grid) * channels_),
        pooled_(add_output<float>(sums_)),
        census_(take_census(frustum_)),
        input_{.shape = frustum_.shape,
               .grid = frustum_.grid,
               .form = frustum_.form,
               .precision = frustum_.precision} {
    input_.voxels = add_input(frustum_.voxels);
    if (fused()) {
      input_.depth = add_values(frustum_.depth);
      input_.context = add_values(frustum_.rows);
    } else {
      input_.features = add_values(frustum_.rows);
      stored_ = input_;
    }
  }

  [[nodiscard]] std::string describe() const override {
    const Grid& grid = frustum_.grid;
    return fmt::format(
        "{} points {}, {} of them inside {} x {} x {} voxels; {} {} channels from {}",
        with_commas(points_), io::to_string(frustum_.point_dimensions()),
        with_commas(census_.kept_points), grid.x, grid.y, grid.z, channels_, half() ? "f16" : "f32",
        fused() ? "depth and context" : "stored features");
  }

  // The backward pass exists once, as f16 does on the ladder. Both are listed under the last step.
  [[nodiscard]] const VariantInfo& runs_as(const VariantInfo& asked) const override {
    const bool takes_input = !half() || operation_of<Operation>(asked).takes_16_bits;
    return takes_input && !frustum_.grad_pooled ? asked : best();
  }

  [[nodiscard]] std::vector<std::string> stages(const VariantInfo& variant) const override {
    const auto available = operation_of<Operation>(variant).available;
    if (available != nullptr && !(suits_peer() && available())) return {};
    std::vector<std::string> stages{std::string(kTotal)};
    if (fused()) stages.emplace_back(kFusedStage);
    if (&variant == &best()) stages.emplace_back(kBackwardStage);
    if (variant.name == "prepared") stages.emplace_back(kIndexStage);
    return stages;
  }

  [[nodiscard]] std::string main_stage() const override {
    if (frustum_.grad_pooled) return std::string(kBackwardStage);
    return std::string(fused() ? kFusedStage : kTotal);
  }

  // What a stage alone needs is made on its first use, so that `fused` never stores features.
  void prepare(const Call& call) override {
    if (call.stage == kIndexStage) return;
    if (call.stage == kBackwardStage) {
      if (!backward_) start_backward();
      return;
    }
    if (call.stage == kTotal && !stored_) {
      features_.resize(checked_bytes(points_ * channels_, value_bytes()));
      stored_ = store_features(input_, features_.data(), call.stream);
    }
    make_plan(call);
  }

  void run(const Call& call) override {
    if (call.stage == kBackwardStage) {
      pool_backward(input_, grad_pooled_, gradients_, call.stream);
    } else if (call.stage == kIndexStage) {
      make_plan(call);
    } else if (planned_) {
      planned_();
    } else {
      pool_with(operation_of<Operation>(call.variant), input_of(call), pooled_, call.scratch,
                call.stream);
    }
  }

  Verdict check(const Call& call) override {
    if (call.stage == kIndexStage) {  // an index is right if the sums that it leads to are
      planned_();
      synchronize(call.stream);
    }
    Verdict verdict;
    if (call.stage == kBackwardStage) {
      if (!expected_gradients_) expected_gradients_ = reference_backward(frustum_, gradient());
      compare(grad_rows_name(), grad_rows(), expected_gradients_->rows, Precision::kFloat, verdict);
      compare("grad_depth", gradients_.depth, expected_gradients_->depth, Precision::kFloat,
              verdict);
    } else {
      if (!expected_) expected_ = reference_pool(frustum_);
      const bool rounded = fused() && call.stage == kTotal;
      compare("pooled", pooled_, *expected_, rounded ? input_.precision : Precision::kFloat,
              verdict);
    }
    return verdict;
  }

  [[nodiscard]] std::map<std::string, io::Array> results(const Call& call) const override {
    std::map<std::string, io::Array> arrays;
    if (call.stage != kBackwardStage) {
      arrays["pooled"] = io::make_array(download(pooled_, sums_), frustum_.pooled_dimensions());
      return arrays;
    }
    arrays[grad_rows_name()] =
        io::make_array(download(grad_rows(), frustum_.rows.size()), frustum_.row_dimensions());
    if (fused()) {
      arrays["grad_depth"] =
          io::make_array(download(gradients_.depth, points_), frustum_.point_dimensions());
    }
    return arrays;
  }

  [[nodiscard]] std::map<std::string, io::Array> inputs() const override {
    return arrays_of(frustum_);
  }

  [[nodiscard]] std::map<std::string, double> counters(const Call& call) const override {
    if (call.stage == kIndexStage) {
      const std::size_t words = frustum_.voxels.size() + census_.kept_points;
      return {{"items", static_cast<double>(points_)},
              {"min_bytes", static_cast<double>(words * sizeof(int))}};
    }
    const bool backward = call.stage == kBackwardStage;
    const bool weighted = fused() && call.stage != kTotal;
    const std::size_t kept_values = census_.kept_points * channels_;
    const std::size_t all_values = frustum_.rows.size() + frustum_.depth.size();

    // A dropped point's stored feature need not be read, nor an empty cell's gradient.
    const std::size_t values_read = weighted ? all_values : (backward ? 0 : kept_values);
    const std::size_t floats = backward ? census_.filled_cells * channels_ + all_values : sums_;
    const std::size_t bytes =
        frustum_.voxels.size() * sizeof(int) + values_read * value_bytes() + floats * sizeof(float);
    const std::size_t flops_each = weighted ? (backward ? 4 : 2) : (backward ? 0 : 1);
    return {{"items", static_cast<double>(points_)},
            {"kept_points", static_cast<double>(census_.kept_points)},
            {"min_bytes", static_cast<double>(bytes)},
            {"min_flops", static_cast<double>(kept_values * flops_each)}};
  }

 private:
  [[nodiscard]] bool fused() const { return frustum_.form == Form::kFused; }
  [[nodiscard]] bool half() const { return frustum_.precision == Precision::kHalf; }
  [[nodiscard]] std::size_t value_bytes() const {
    return half() ? sizeof(io::Half) : sizeof(float);
  }

  // A pixel can reach one cell at several depths, so the peer's matrix repeats entries. cuSPARSE
  // sums them, but writes out of bounds if they make a row longer than the matrix is wide.
  [[nodiscard]] bool suits_peer() const {
    return points_ * channels_ > 0 && census_.fullest_cell < frustum_.rows.size() / channels_;
  }

  [[nodiscard]] const Input& input_of(const Call& call) const {
    return call.stage == kTotal && stored_ ? *stored_ : input_;
  }

  void make_plan(const Call& call) {
    const auto plan = operation_of<Operation>(call.variant).plan;
    planned_ = plan != nullptr ? plan(input_of(call), pooled_, call.scratch, call.stream) : nullptr;
  }

  [[nodiscard]] const std::vector<float>& gradient() const {
    return frustum_.grad_pooled ? *frustum_.grad_pooled : seeded_gradient_;
  }
  [[nodiscard]] std::string grad_rows_name() const {
    return fused() ? "grad_context" : "grad_features";
  }
  [[nodiscard]] float* grad_rows() const {
    return fused() ? gradients_.context : gradients_.features;
  }

  const void* add_values(const std::vector<float>& values) {
    if (!half()) return add_input(values);
    halves_.push_back(in_precision(values, {values.size()}, Precision::kHalf, "the input"));
    return add_input(halves_.back().data);
  }

  void start_backward() {
    if (!frustum_.grad_pooled) seeded_gradient_ = normal_values(sums_, 1);
    grad_pooled_ = add_input(gradient());
    (fused() ? gradients_.context : gradients_.features) = add_output<float>(frustum_.rows.size());
    gradients_.depth = add_output<float>(frustum_.depth.size());
    poison_outputs(kPoison);
    backward_ = true;
  }

  void compare(const std::string& name, const float* device, const Sums& expected,
               Precision features, Verdict& verdict) {
    answers_.resize(expected.totals.size());
    copy_to_host(answers_.data(), device, answers_.size() * sizeof(float));
    std::mutex merging;
    parallel_for(expected.terms.size(), [&](std::size_t begin, std::size_t end) {
      Verdict part;
      for (std::size_t row = begin; row < end; ++row) {
        for (std::size_t column = 0; column < expected.width; ++column) {
          const std::size_t index = row * expected.width + column;
          part.expect(expected.accepts(row, column, answers_[index], features), [&] {
            return fmt::format("{}, row {}, column {}: {}, not {}", name, row, column,
                               answers_[index], expected.totals[index]);
          });
        }
      }
      const std::scoped_lock lock(merging);
      if (verdict.passed()) verdict.first_fault = part.first_fault;
      verdict.checked += part.checked;
      verdict.wrong += part.wrong;
    });
  }

  Frustum frustum_;
  std::size_t points_;
  std::size_t channels_;
  std::size_t sums_;
  float* pooled_;
  Census census_;
  Input input_;
  std::list<io::Array> halves_;

  std::optional<Input> stored_;
  DeviceBuffer<std::byte> features_;
  std::function<void()> planned_;

  bool backward_ = false;
  std::vector<float> seeded_gradient_;
  const float* grad_pooled_ = nullptr;
  Gradients gradients_;

  std::optional<Sums> expected_;
  std::optional<ReferenceGradients> expected_gradients_;
  std::vector<float> answers_;
};

}  // namespace

std::unique_ptr<Problem> make_problem(Frustum frustum) {
  validate(frustum.shape, frustum.grid);
  return std::make_unique<PoolingProblem>(std::move(frustum));
}

}  // namespace kwb::pooling
