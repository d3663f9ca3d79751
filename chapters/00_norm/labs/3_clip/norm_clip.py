"""Inputs, reference and budgets of the lab `norm-clip`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random, Scratch


def gradient(random: Random, n: int, limit: float) -> Inputs:
    """Small whole numbers, so that a float holds the sum of millions of squares exactly."""
    x = random.randint(-3, 4, n).astype("f4")
    return {"x": x, "limit": limit, "scratch": Scratch(1024 * 4), "n": n}


def reference(given: Inputs) -> Outputs:
    x = given["x"].astype("f8")
    return {"y": (x * given["limit"] / max(np.linalg.norm(x), given["limit"])).astype("f4")}


LAB = Lab(
    kind="transfer",
    parameters="const float* x, float limit, float* y, float* scratch, int n",
    families={
        "too long": lambda random, n: gradient(random, n, 0.5),
        "short enough": lambda random, n: gradient(random, n % 2000, 1e4),
    },
    reference=reference,
    relative_error=1e-5,
    sizes=(0, 1, 2, 33, 257, 5003),
    counted_size=16384,
    timed_size=1 << 21,
    budgets=[Budget("predicted_time", 2)],
    starter_fails=["predicted_time"],
)
