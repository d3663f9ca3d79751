"""Inputs, reference and budgets of the lab `tiles-scan`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random, Scratch


def numbers(random: Random, n: int) -> Inputs:
    return {"x": random.randint(-99, 100, n).astype(np.int32), "scratch": Scratch(4 * n), "n": n}


def reference(given: Inputs) -> Outputs:
    return {"sums": given["x"].cumsum(dtype=np.int32)}


LAB = Lab(
    kind="transfer",
    parameters="const int* x, int* sums, int* scratch, int n",
    families={"numbers": numbers},
    reference=reference,
    sizes=(0, 1, 2, 33, 256, 257, 1025, 4100),
    counted_size=9000,
    timed_size=2_000_003,
    budgets=[Budget("predicted_time", 2)],
    starter_fails=["predicted_time"],
)
