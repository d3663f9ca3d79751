#include "tests/fixture/fixture.hpp"
#include "tests/tpc/cases.hpp"

namespace kwb::tpc {

TEST_CASE("a peak is over 3 ADC") {
  Charges charges({5, 1, 9});
  charges.at(2, 0, 1) = adc(3);
  charges.at(2, 0, 6) = adc(3) + 1;
  expect_peaks(charges, {{2, 0, 6}}, {{3.0625F, 3.0625F, 6, 2}});
}

TEST_CASE("a plateau gives one peak, at its last pad and time") {
  Charges charges({12, 1, 12});
  for (int pad = 6; pad < 10; ++pad) add_run(charges, {6, 0, pad}, 3);
  expect_peaks(charges, {{8, 0, 9}}, {{450, 50, 8, 7}});
}

TEST_CASE("of two equal neighbours the higher pad wins, and on one pad the later") {
  Charges charges({5, 4, 3});
  const Position others[] = {{1, 0, 2}, {2, 1, 2}, {3, 2, 2}, {3, 3, 1}};
  for (const Position other : others) {
    charges.at(2, other.row, 1) = adc(9);
    charges.at(other.time, other.row, other.pad) = adc(9);
  }
  expect_peaks(charges, {std::begin(others), std::end(others)});
}

TEST_CASE("a cluster weighs the 5 x 5 cells around its peak, and no others") {
  Charges charges({9, 1, 12});
  charges.at(4, 0, 7) = adc(40);
  charges.at(4, 0, 8) = adc(20);
  charges.at(2, 0, 5) = adc(1);
  charges.at(6, 0, 9) = adc(3);
  charges.at(1, 0, 7) = charges.at(7, 0, 7) = charges.at(4, 0, 4) = charges.at(4, 0, 10) = adc(2);
  expect_peaks(charges, {{4, 0, 7}}, {{64, 40, 7.375F, 4.0625F}});
}

// In memory, and in the list of digits, each row's last pad lies beside the next row's first.
TEST_CASE("peaks at edges and corners take nothing from the next row") {
  for (const int pads : {8, 11, 32}) {
    Charges charges({7, 3, pads});
    std::vector<Position> peaks;
    std::vector<Cluster> clusters;
    for (const int time : {0, 3, 6}) {
      for (int row = 0; row < 3; ++row) {
        for (const int pad : {0, pads - 1}) {
          const int height = 10 + 7 * static_cast<int>(peaks.size()) % 5;
          charges.at(time, row, pad) = adc(height);
          peaks.push_back({time, row, pad});
          const auto weight = static_cast<float>(height);
          clusters.push_back({weight, weight, static_cast<float>(pad), static_cast<float>(time)});
        }
      }
    }
    expect_peaks(charges, peaks, clusters);
  }
}

TEST_CASE("a noisy pad has no peak, but counts as a neighbour") {
  Charges charges({12, 1, 5});
  add_run(charges, {0, 0, 2}, 12, adc(8));
  charges.at(2, 0, 3) = adc(7);
  charges.at(8, 0, 3) = adc(24);
  expect_peaks(charges, {{8, 0, 3}}, {{64, 24, 2.375F, 8}});
}

TEST_CASE("every digit can be a peak") {
  Charges charges({1, test::observed() ? 9 : 300, 1});
  std::vector<Position> peaks;
  for (int row = 0; row < charges.shape.rows; ++row) {
    charges.at(0, row, 0) = adc(4 + row % 7);
    peaks.push_back({0, row, 0});
  }
  expect_peaks(charges, peaks, {}, kNoFilter);
}

TEST_CASE("a map without digits or without cells has no peaks and no noisy pads") {
  for (const Shape shape : {Shape{9, 2, 10}, Shape{0, 2, 10}, Shape{9, 0, 10}, Shape{9, 2, 0}}) {
    expect_noisy(Charges(shape), {});
    expect_peaks(Charges(shape), {});
  }
}

}  // namespace kwb::tpc
