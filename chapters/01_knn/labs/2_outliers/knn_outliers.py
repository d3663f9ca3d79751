"""Inputs, reference and budgets of the lab `knn-outliers`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random


def scan(random: Random, n: int) -> Inputs:
    return {"points": random.randint(-8, 9, (n, 3)).cumsum(axis=0).astype(np.float32), "n": n}


def stalled_scan(random: Random, n: int) -> Inputs:
    """Most points repeat the one before."""
    steps = random.randint(-8, 9, (n, 3)) * (random.rand(n, 1) < 0.3)
    return {"points": steps.cumsum(axis=0).astype(np.float32), "n": n}


def reference(given: Inputs) -> Outputs:
    points, n = given["points"], given["n"]
    padded = np.pad(points.astype(np.float64), ((4, 4), (0, 0)), constant_values=np.inf)
    dist2 = [((padded[j : j + n] - points) ** 2).sum(axis=1) for j in range(9) if j != 4]
    best = np.sort(dist2, axis=0)[:3]
    found = np.isfinite(best)
    scores = np.where(found, best, 0).sum(axis=0) / np.maximum(found.sum(axis=0), 1)
    return {"scores": scores.astype(np.float32)}


LAB = Lab(
    kind="repair",
    parameters="const float3* points, float* scores, int n",
    families={"a scan": scan, "a scan with repeated points": stalled_scan},
    reference=reference,
    relative_error=1e-5,
    sizes=(0, 1, 2, 3, 4, 10, 128, 130, 300),
    counted_size=2048,
    timed_size=1 << 19,
    budgets=[Budget("load_requests", 2)],
    starter_fails=["wrong_answer", "uninitialised_shared"],
)
