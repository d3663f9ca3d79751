"""Inputs, reference and budgets of the lab `knn-prefetch`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random


def clouds(random: Random, m: int, n: int) -> Inputs:
    queries, points = (random.randint(-400, 400, (x, 3)).astype(np.float32) / 4 for x in (m, n))
    return {"queries": queries, "points": points, "m": m, "n": n}


def reference(given: Inputs) -> Outputs:
    nearest = [((given["points"] - query) ** 2).sum(axis=1).min() for query in given["queries"]]
    return {"dist2": np.array(nearest, np.float32)}


LAB = Lab(
    kind="practice",
    parameters="const float3* queries, const float3* points, float* dist2, int m, int n",
    families={
        "as many queries as points": lambda random, size: clouds(random, size, size),
        "few queries": lambda random, size: clouds(random, size // 16 + 1, 8 * size + 1),
    },
    reference=reference,
    relative_error=1e-6,
    sizes=(0, 1, 2, 33, 131),
    counted_size=384,
    timed_size=4096,
    budgets=[Budget("load_requests", 4)],
    starter_fails=["load_requests"],
)
