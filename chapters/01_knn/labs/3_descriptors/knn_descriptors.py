"""Inputs, reference and budgets of the lab `knn-descriptors`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random


def descriptors(random: Random, m: int, n: int) -> Inputs:
    a, b = (random.randint(0, 64, (rows, 32)).astype(np.float32) for rows in (m, n))
    return {"a": a, "b": b, "m": m, "n": n}


def reference(given: Inputs) -> Outputs:
    a, b = given["a"].astype(np.float64), given["b"].astype(np.float64)
    dist2 = (a**2).sum(axis=1)[:, None] + (b**2).sum(axis=1) - 2 * a @ b.T
    return {"dist2": dist2.astype(np.float32)}


LAB = Lab(
    kind="transfer",
    parameters="const float* a, const float* b, float* dist2, int m, int n",
    families={
        "equal numbers": lambda random, size: descriptors(random, size, size),
        "more in a": lambda random, size: descriptors(random, 2 * size + 1, size // 8),
        "more in b": lambda random, size: descriptors(random, size // 8, 2 * size + 1),
    },
    reference=reference,
    relative_error=1e-5,
    sizes=(0, 1, 8, 35),
    counted_size=64,
    timed_size=2048,
    budgets=[Budget("predicted_time", 1.3)],
    starter_fails=["predicted_time"],
)
