"""Inputs, reference and budgets of the lab `norm-occupancy`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random

LONGEST_ROW = 8192


def matrix(random: Random, rows: int, columns: int) -> Inputs:
    # Whole numbers, so that a row's sum is exact in any order.
    x = random.randint(-99, 99, (rows, columns)) + random.randint(-50, 50, (rows, 1))
    return {"x": x.astype("f4"), "rows": rows, "columns": columns}


def reference(given: Inputs) -> Outputs:
    x = given["x"].astype("f8")
    y = (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + 1e-5)
    return {"y": y.astype("f4")}


LAB = Lab(
    kind="repair",
    parameters="const float* x, float* y, int rows, int columns",
    families={
        "usual rows": lambda random, size: matrix(random, size, 512),
        "other lengths": lambda random, size: matrix(random, 2, min(size**3 + 1, LONGEST_ROW)),
    },
    reference=reference,
    relative_error=1e-4,
    absolute_error=1e-4,
    sizes=(0, 1, 4, 11, 21),
    counted_size=32,
    timed_size=8192,
    budgets=[Budget("predicted_time", 1.2)],
    starter_fails=["shared_race", "wrong_answer"],
)
