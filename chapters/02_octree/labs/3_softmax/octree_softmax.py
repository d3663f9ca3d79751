"""Inputs, reference and budgets of the lab `octree-softmax`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random


def scores(random: Random, rows: int, columns: int, centre: int = 0) -> Inputs:
    values = random.randint(-40, 40, (rows, columns)).astype(np.float32) / 8 + centre
    return {"scores": values, "rows": rows, "columns": columns}


def reference(given: Inputs) -> Outputs:
    values = given["scores"].astype(np.float64)
    powers = np.exp(values - values.max(axis=1, keepdims=True))
    return {"weights": (powers / powers.sum(axis=1, keepdims=True)).astype(np.float32)}


LAB = Lab(
    kind="transfer",
    parameters="const float* scores, float* weights, int rows, int columns",
    families={
        "rows of 200": lambda random, size: scores(random, size, 200),
        "large scores": lambda random, size: scores(random, 3, size + 1, 1000),
        "very negative scores": lambda random, size: scores(random, size, size + 1, -1000),
    },
    reference=reference,
    relative_error=1e-4,
    sizes=(0, 1, 5, 31, 34),
    counted_size=128,
    timed_size=16384,
    budgets=[Budget("predicted_time", 1.3)],
    starter_fails=["predicted_time"],
)
