#pragma once

namespace cub {

struct Sum {
  template <class A, class B>
  auto operator()(A a, B b) const {
    return a + b;
  }
};

struct Min {
  template <class T>
  T operator()(T a, T b) const {
    return b < a ? b : a;
  }
};

struct Max {
  template <class T>
  T operator()(T a, T b) const {
    return b > a ? b : a;
  }
};

}  // namespace cub
