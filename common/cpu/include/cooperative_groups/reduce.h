#pragma once

#include "../cooperative_groups.h"

namespace cooperative_groups {

#define KWB_CPU_OPERATOR(name, result)              \
  template <class T>                                \
  struct name {                                     \
    T operator()(T a, T b) const { return result; } \
  };
KWB_CPU_OPERATOR(plus, a + b)
KWB_CPU_OPERATOR(less, b < a ? b : a)
KWB_CPU_OPERATOR(greater, b > a ? b : a)
KWB_CPU_OPERATOR(bit_and, (a & b))
KWB_CPU_OPERATOR(bit_or, a | b)
KWB_CPU_OPERATOR(bit_xor, a ^ b)
#undef KWB_CPU_OPERATOR

template <class T, class Operation>
T reduce(const coalesced_group& group, T value, Operation operation) {
  for (unsigned stride = 1; stride < group.size(); stride *= 2) {
    const T above = group.shfl_down(value, stride);
    if (group.thread_rank() + stride < group.size()) value = operation(value, above);
  }
  return group.shfl(value, 0);
}

}  // namespace cooperative_groups
