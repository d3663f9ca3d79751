#include "chapters/05_tpc/checks.hpp"

#include <fmt/core.h>

#include <cmath>
#include <string>

namespace kwb::tpc {
namespace {

std::string to_string(Position at) {
  return fmt::format("time {}, row {}, pad {}", at.time, at.row, at.pad);
}

// The sums are exact integers. A mean is rounded three times, by at most 2^-24 of the value each
// time: the peak's coordinate as a float, the offset (at most 2 cells), and their sum.
bool is_mean(float value, double expected) {
  return within(value, expected, 0x1p-23 * (std::abs(expected) + 2 * kClusterReach));
}

}  // namespace

void check_noisy(const std::vector<std::uint8_t>& noisy, const Reference& expected, Shape shape,
                 Verdict& verdict) {
  for (std::size_t i = 0; i < noisy.size(); ++i) {
    verdict.expect(noisy[i] == expected.noisy[i], [&] {
      return fmt::format("noisy is {} at row {}, pad {}, and should be {}", noisy[i],
                         i / shape.pads, i % shape.pads, expected.noisy[i]);
    });
  }
}

void check_peaks(const std::vector<Position>& peaks, const Reference& expected, Verdict& verdict) {
  for (std::size_t i = 0; i < peaks.size(); ++i) {
    verdict.expect(peaks[i] == expected.peaks[i], [&] {
      return fmt::format("peak {} is at {}, and should be at {}", i, to_string(peaks[i]),
                         to_string(expected.peaks[i]));
    });
  }
}

void check_clusters(const std::vector<Cluster>& clusters, const Reference& expected,
                    Verdict& verdict) {
  for (std::size_t i = 0; i < clusters.size(); ++i) {
    const Cluster& found = clusters[i];
    const ExactCluster& exact = expected.clusters[i];
    const bool right = found.total_adc == exact.total_adc && found.peak_adc == exact.peak_adc &&
                       is_mean(found.mean_pad, exact.mean_pad) &&
                       is_mean(found.mean_time, exact.mean_time);
    verdict.expect(right, [&] {
      return fmt::format("the cluster at {} is ({}, {}, {}, {}), and should be ({}, {}, {}, {})",
                         to_string(expected.peaks[i]), found.total_adc, found.peak_adc,
                         found.mean_pad, found.mean_time, exact.total_adc, exact.peak_adc,
                         exact.mean_pad, exact.mean_time);
    });
  }
}

}  // namespace kwb::tpc
