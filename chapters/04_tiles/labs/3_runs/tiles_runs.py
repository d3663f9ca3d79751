"""Inputs, reference and budgets of the lab `tiles-runs`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random, Scratch


def mask(random: Random, n: int, change: float) -> Inputs:
    labels = (random.rand(n) < change).cumsum() % 7
    return {"labels": labels.astype(np.int32), "scratch": Scratch(4 * n), "n": n}


def reference(given: Inputs) -> Outputs:
    starts = np.flatnonzero(np.diff(given["labels"], prepend=-1)).astype(np.int32)
    return {"starts": starts, "count": np.array([starts.size], np.int32)}


LAB = Lab(
    kind="transfer",
    parameters="const int* labels, int* starts, int* count, int* scratch, int n",
    families={
        "long runs": lambda random, n: mask(random, n, 0.1),
        "short runs": lambda random, n: mask(random, n, 0.8),
        "one run": lambda random, n: mask(random, n, 0),
    },
    reference=reference,
    sizes=(0, 1, 2, 33, 128, 129, 600),
    counted_size=17_000,
    timed_size=1 << 20,
    budgets=[Budget("predicted_time", 1.5)],
    starter_fails=["wrong_answer"],
)
