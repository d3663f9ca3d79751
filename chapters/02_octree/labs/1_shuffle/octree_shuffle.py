"""Inputs, reference and budgets of the lab `octree-shuffle`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random


def leaves_of(random: Random, n: int, longest: int, spread: int) -> Inputs:
    """Whole coordinates make the distances exact, and so the ties."""
    count = 8 * n + longest
    queries, points = (random.randint(0, spread, (x, 3)).astype(np.float32) for x in (n, count))
    begin = random.randint(0, count - longest + 1, n)
    leaves = np.stack([begin, begin + random.randint(1, longest + 1, n)], axis=1)
    return {"points": points, "queries": queries, "leaves": leaves.astype(np.int32), "n": n}


def reference(given: Inputs) -> Outputs:
    nearest = [
        begin + ((given["points"][begin:end] - query) ** 2).sum(axis=1).argmin()
        for query, (begin, end) in zip(given["queries"], given["leaves"], strict=True)
    ]
    return {"nearest": np.array(nearest, np.int32)}


LAB = Lab(
    kind="practice",
    parameters="const float3* points, const float3* queries, const int2* leaves, "
    "int* nearest, int n",
    families={
        "full leaves": lambda random, n: leaves_of(random, n, 96, 200),
        "small leaves with ties": lambda random, n: leaves_of(random, n, 8, 3),
    },
    reference=reference,
    sizes=(0, 1, 2, 33, 70),
    counted_size=256,
    timed_size=1 << 16,
    budgets=[Budget("shared_requests"), Budget("load_sectors", 1.5)],
    starter_fails=["shared_race", "wrong_answer"],
)
