#include "common/harness/verify.hpp"

namespace kwb {

void set_up(Problem& problem, const Call& call, unsigned char poison) {
  call.scratch.rewind();
  call.scratch.poison(poison);
  problem.poison_outputs(poison);
  problem.prepare(call);
  synchronize(call.stream);
}

Verdict check_result(Problem& problem, const Call& call) {
  synchronize(call.stream);
  Verdict verdict = problem.check(call);
  if (!problem.inputs_unchanged()) verdict.fail("the input was changed");
  return verdict;
}

Verdict verify(Problem& problem, const Call& call, unsigned char poison) {
  set_up(problem, call, poison);
  problem.run(call);
  return check_result(problem, call);
}

}  // namespace kwb
