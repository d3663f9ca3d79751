"""Inputs, reference and budgets of the lab `tpc-diffusion`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random, Scratch


def rod(random: Random, n: int, steps: int) -> Inputs:
    weights = random.randint(1, 20, (n, 5))
    return {
        "weights": (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32),
        "start": random.randint(100, 900, n).astype(np.float32),
        "spare": Scratch(4 * n),
        "table": Scratch(4 * 5 * (n + 64)),
        "n": n,
        "steps": steps,
    }


def reference(given: Inputs) -> Outputs:
    n, heat = given["n"], given["start"].astype(np.float64)
    neighbours = np.clip(np.arange(n)[:, None] + np.arange(-2, 3), 0, n - 1)
    for _ in range(given["steps"]):
        heat = (given["weights"] * heat[neighbours]).sum(axis=1)
    return {"result": heat.astype(np.float32)}


LAB = Lab(
    kind="transfer",
    parameters="const float* weights, const float* start, float* result, float* spare, "
    "float* table, int n, int steps",
    families={
        "16 steps": lambda random, n: rod(random, n, 16),
        "1 step": lambda random, n: rod(random, n, 1),
    },
    reference=reference,
    relative_error=1e-5,
    sizes=(0, 1, 2, 5, 32, 33, 131),
    counted_size=1001,
    timed_size=500_001,
    budgets=[Budget("load_lines", 1.15)],
    starter_fails=["load_lines"],
)
