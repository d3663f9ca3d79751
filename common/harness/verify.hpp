// The equivalence check that the commands and the test fixture share.
#pragma once

#include "common/harness/problem.hpp"

namespace kwb {

// Poisons scratch and outputs, and does the stage's untimed work.
void set_up(Problem& problem, const Call& call, unsigned char poison = kPoison);

// Waits for the run, then checks its result and that the inputs are as they were.
Verdict check_result(Problem& problem, const Call& call);

// set_up, run and check_result.
Verdict verify(Problem& problem, const Call& call, unsigned char poison = kPoison);

}  // namespace kwb
