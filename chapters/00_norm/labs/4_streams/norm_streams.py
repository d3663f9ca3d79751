"""Inputs, reference and budgets of the lab `norm-streams`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random, Scratch


def matrix(random: Random, rows: int, columns: int) -> Inputs:
    x = random.randint(-99, 100, (rows, columns), np.int8).astype("f4")
    return {"x": x, "on_card": Scratch(x.nbytes), "rows": rows, "columns": columns}


def reference(given: Inputs) -> Outputs:
    x = given["x"]
    squares = np.einsum("rc,rc->r", x, x, dtype="f8") / given["columns"]
    return {"y": x / np.sqrt(squares + 1e-5).astype("f4")[:, None]}


LAB = Lab(
    kind="transfer",
    parameters="const float* x, float* y, float* on_card, int rows, int columns",
    pinned=["x", "y"],
    allows=["copies", "streams"],
    families={
        "long rows": lambda random, size: matrix(random, size, 1024),
        "short rows": lambda random, size: matrix(random, 3 * size, 5),
    },
    reference=reference,
    relative_error=1e-4,
    sizes=(0, 1, 2, 7, 35),
    counted_size=64,
    timed_size=4096,
    budgets=[Budget("predicted_time", 1.3)],
    starter_fails=["predicted_time"],
)
