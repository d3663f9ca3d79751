#include "common/io/centring.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "common/base/error.hpp"
#include "common/base/random.hpp"
#include "common/io/memory.hpp"

namespace kwb::io {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

bool is_finite(const Xyz& point) {
  return std::isfinite(point[0]) && std::isfinite(point[1]) && std::isfinite(point[2]);
}

// Selecting among all values takes longer than reading them. So a sample brackets the median, and
// only the values inside the bracket are kept: Floyd and Rivest's idea.
class Bracket {
 public:
  Bracket() = default;  // holds every value

  explicit Bracket(std::vector<double> sample) {
    // The median's rank in a sample of n has a deviation of sqrt(n) / 2. Allow five of those.
    const auto margin = static_cast<std::size_t>(2.5 * std::sqrt(sample.size()));
    const std::size_t middle = sample.size() / 2;
    if (margin + 1 >= middle) return;
    std::sort(sample.begin(), sample.end());
    low_ = sample[middle - margin];
    high_ = sample[middle + margin];
  }

  void add(double value) {
    ++count_;
    // Counted, not branched on: half of all values lie on each side.
    const int side = static_cast<int>(value >= low_) + static_cast<int>(value > high_);
    below_ += static_cast<std::size_t>(side == 0);
    if (side == 1) inside_.push_back(value);
  }

  // Nothing if the median is outside.
  std::optional<double> median() {
    if (count_ == 0) return 0;
    if ((count_ - 1) / 2 < below_ || count_ / 2 >= below_ + inside_.size()) return std::nullopt;
    const auto upper = inside_.begin() + static_cast<std::ptrdiff_t>(count_ / 2 - below_);
    std::nth_element(inside_.begin(), upper, inside_.end());
    if (count_ % 2 == 1) return *upper;
    return std::midpoint(*std::max_element(inside_.begin(), upper), *upper);
  }

 private:
  double low_ = -kInfinity;
  double high_ = kInfinity;
  std::size_t count_ = 0;
  std::size_t below_ = 0;
  std::vector<double> inside_;
};

std::array<Bracket, 3> bracket_medians(const std::vector<Xyz>& points) {
  constexpr std::size_t kPointsPerDraw = 64;
  constexpr std::size_t kMostDraws = 16'384;  // leaves 4% of the values inside
  std::array<std::vector<double>, 3> samples;
  Random random(1);
  for (std::size_t left = std::min(points.size() / kPointsPerDraw, kMostDraws); left > 0; --left) {
    const Xyz& point = points[random.below(points.size())];
    if (!is_finite(point)) continue;
    for (std::size_t axis = 0; axis < 3; ++axis) samples[axis].push_back(point[axis]);
  }
  return {Bracket(samples[0]), Bracket(samples[1]), Bracket(samples[2])};
}

std::optional<Centre> median_within(std::array<Bracket, 3> brackets,
                                    const std::vector<Xyz>& points) {
  for (const Xyz& point : points) {
    if (!is_finite(point)) continue;
    for (std::size_t axis = 0; axis < 3; ++axis) brackets[axis].add(point[axis]);
  }
  Centre centre{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::optional<double> median = brackets[axis].median();
    if (!median) return std::nullopt;
    centre[axis] = *median;
  }
  return centre;
}

Centre median_of_finite(const std::vector<Xyz>& points) {
  if (const auto centre = median_within(bracket_medians(points), points)) return *centre;
  return median_within({}, points).value();
}

[[noreturn]] void refuse_far_point(std::size_t index, const std::string& name) {
  throw InputError(name + ": point " + std::to_string(index) +
                   " (counting from 0) is too far from the cloud's centre for a 32-bit float.");
}

void subtract(const Xyz& point, Cloud& cloud, std::size_t index, const std::string& name) {
  const auto x = static_cast<float>(point[0] - cloud.centre[0]);
  const auto y = static_cast<float>(point[1] - cloud.centre[1]);
  const auto z = static_cast<float>(point[2] - cloud.centre[2]);
  if (!is_finite({x, y, z}) && is_finite(point)) refuse_far_point(index, name);
  cloud.points[index] = {x, y, z};
}

}  // namespace

Cloud centre_cloud(Coordinates coordinates, const std::optional<Centre>& centre,
                   const std::string& name) {
  const std::vector<Xyz>& doubles = coordinates.doubles;
  Cloud cloud{std::move(coordinates.floats), centre ? *centre : median_of_finite(doubles),
              std::move(coordinates.notes)};
  if (!doubles.empty()) {
    reserve(cloud.points, doubles.size(), name);
    cloud.points.resize(doubles.size());
    for (std::size_t index = 0; index < doubles.size(); ++index) {
      subtract(doubles[index], cloud, index, name);
    }
  } else if (cloud.centre != Centre{}) {
    for (std::size_t index = 0; index < cloud.points.size(); ++index) {
      const Point point = cloud.points[index];
      subtract({point.x, point.y, point.z}, cloud, index, name);
    }
  }
  return cloud;
}

}  // namespace kwb::io
