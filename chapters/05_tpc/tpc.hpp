// The first steps of the cluster finder of a time projection chamber (TPC), on one map of charges.
//
// Charges are u16 [time, rows, pads], in sixteenths of an ADC count. A digit is a non-zero cell.
// Cells outside a row, or outside the time range, count as 0.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "common/cuda/buffer.hpp"
#include "common/cuda/scratch.hpp"

namespace kwb::tpc {

using Charge = std::uint16_t;

inline constexpr int kChargePerAdc = 16;
inline constexpr int kAdcLimit = 1024;  // the converter has 10 bits
inline constexpr int kChargeLimit = kAdcLimit * kChargePerAdc;
inline constexpr int kPeakThreshold = 3 * kChargePerAdc;
inline constexpr int kClusterReach = 2;  // a cluster is 5 x 5 cells

// Cells are indexed by int, with room to step past the end. A layout's padding counts too.
inline constexpr int kMaxCells = 2'000'000'000;

struct Shape {
  int time = 0;
  int rows = 0;
  int pads = 0;
};

// A pad is noisy if it never saturates, and is either occupied too often or for too long at once.
// Without time bins no pad is noisy.
struct Thresholds {
  int saturation_adc = 700;      // 0 to 1024; a pad that reaches it has seen a real signal
  int occupancy_per_1000 = 500;  // 0 to 1000; non-zero bins, at least
  int run_bins = 200;            // 1 or more; consecutive non-zero bins, at least
};

struct Position {
  int time, row, pad;

  bool operator==(const Position&) const = default;
};

// Sums over the 5 x 5 cells around a peak, noisy pads included.
struct alignas(16) Cluster {
  float total_adc;
  float peak_adc;
  float mean_pad;  // both means are weighted by charge
  float mean_time;
};

// On the device. Passing the same one again reuses its memory.
struct Findings {
  DeviceBuffer<std::uint8_t> noisy;  // [rows, pads]
  DeviceBuffer<Position> peaks;      // ascending
  DeviceBuffer<Cluster> clusters;    // one for each peak
};

// Both functions take `charges` on the device, and throw InputError for a bad argument or for a
// charge of 16384 or more, before they write a result. They wait for `stream` to learn that.

// Writes 1 or 0 for each pad to `noisy`, u8 [rows, pads] on the device, in the order of `stream`.
// Here "best" is the fastest variant that can read the dense array where it lies.
void noisy_pads(const Charge* charges, Shape shape, const Thresholds& thresholds,
                std::uint8_t* noisy, Scratch& scratch, Stream stream,
                std::string_view variant = "best");

// A peak is a digit over 3 ADC, not on a noisy pad, that none of its 8 neighbours in pad and time
// exceeds. It may equal those on the pad before it and the one earlier on its own pad, but no
// other, so a plateau has one peak. `findings` is complete on return.
void find_clusters(const Charge* charges, Shape shape, const Thresholds& thresholds,
                   Findings& findings, Scratch& scratch, Stream stream,
                   std::string_view variant = "best");

}  // namespace kwb::tpc
