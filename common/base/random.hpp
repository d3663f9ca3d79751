// Seeded numbers that are the same on every platform, which <random>'s distributions and the maths
// library's exp, log, sin and cos are not. Draw one number a statement, or inside braces: the order
// in which a function's arguments are evaluated depends on the compiler.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace kwb {

class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  // SplitMix64 (Steele, Lea and Flood, 2014).
  std::uint64_t bits() {
    std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
  }

  // In [0, bound).
  std::size_t below(std::size_t bound) { return bits() % bound; }

  // In [low, high).
  double uniform(double low = 0, double high = 1) {
    return low + (high - low) * static_cast<double>(bits() >> 11) * 0x1p-53;
  }

  bool chance(double probability) { return uniform() < probability; }

  // A bell curve with mean 0 and deviation 1: four uniform draws, summed and scaled.
  double normal() {
    double sum = -2;
    for (int draw = 0; draw < 4; ++draw) sum += uniform();
    return sum * 1.7320508075688772;
  }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t left = items.size(); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
  }

 private:
  std::uint64_t state_;
};

}  // namespace kwb
