"""Inputs, reference and budgets of the lab `knn-prefetch`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random


def clouds(random: Random, m: int, n: int) -> Inputs:
    queries, points = (random.randint(-400, 400, (x, 3)).astype(np.float32) / 4 for x in (m, n))
    return {"queries": queries, "points": points, "m": m, "n": n}


def reference(given: Inputs) -> Outputs:
    x, y, z = np.ascontiguousarray(given["queries"].T)
    nearest = np.full(given["m"], np.inf, np.float32)
    for a, b, c in given["points"]:
        nearest = np.minimum(nearest, (x - a) ** 2 + (y - b) ** 2 + (z - c) ** 2)
    return {"dist2": nearest}


LAB = Lab(
    kind="practice",
    parameters="const float3* queries, const float3* points, float* dist2, int m, int n",
    families={
        "many queries": lambda random, size: clouds(random, size, min(size, 1024)),
        "few queries": lambda random, size: clouds(random, size // 16 + 1, 8 * size + 1),
    },
    reference=reference,
    relative_error=1e-6,
    sizes=(0, 1, 2, 33, 131),
    counted_size=384,
    timed_size=132 * 1024,
    budgets=[Budget("predicted_time", 1.15)],
    starter_fails=["predicted_time"],
)
