"""Inputs, reference and budgets of the lab `matmul-registers`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random


def layer(random: Random, m: int, n: int, k: int) -> Inputs:
    """Small whole numbers, so that any order of adding gives the same sums."""
    x, weight = (random.randint(-9, 10, (rows, k)).astype(np.float32) for rows in (m, n))
    return {"x": x, "weight": weight, "m": m, "n": n, "k": k}


def reference(given: Inputs) -> Outputs:
    return {"y": given["x"] @ given["weight"].T}


LAB = Lab(
    kind="practice",
    parameters="const float* x, const float* weight, float* y, int m, int n, int k",
    families={
        "square": lambda random, size: layer(random, size, size, min(size // 4, 80)),
        "few rows": lambda random, size: layer(random, size // 16 + 1, 2 * size + 1, 19),
    },
    reference=reference,
    sizes=(0, 1, 5, 69),
    counted_size=128,
    timed_size=2048,
    budgets=[Budget("predicted_time", 1.3)],
    starter_fails=["predicted_time"],
)
