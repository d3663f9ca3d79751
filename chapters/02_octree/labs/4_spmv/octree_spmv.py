"""Inputs, reference and budgets of the lab `octree-spmv`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random


def graph(random: Random, n: int, longest: int, crowded: float) -> Inputs:
    """A share of the rows is `crowded`, and 8 times as long. Whole numbers make the sums exact."""
    lengths = random.randint(0, longest + 1, n) * np.where(random.rand(n) < crowded, 8, 1)
    starts = np.concatenate([[0], lengths.cumsum()]).astype(np.int32)
    near = np.repeat(np.arange(n), lengths) + random.randint(-64, 65, starts[-1])
    return {
        "starts": starts,
        "columns": (near % max(n, 1)).astype(np.int32),
        "values": random.randint(-9, 10, starts[-1]).astype(np.float32),
        "x": random.randint(-99, 100, n).astype(np.float32),
        "n": n,
    }


def reference(given: Inputs) -> Outputs:
    rows = np.repeat(np.arange(given["n"]), np.diff(given["starts"]))
    products = given["values"] * given["x"][given["columns"]]
    return {"y": np.bincount(rows, products, given["n"]).astype(np.float32)}


LAB = Lab(
    kind="transfer",
    parameters="const int* starts, const int* columns, const float* values, const float* x, "
    "float* y, int n",
    families={
        "uneven rows": lambda random, n: graph(random, n, 48, 0.03),
        "mostly empty rows": lambda random, n: graph(random, n, 1, 0.1),
    },
    reference=reference,
    sizes=(0, 1, 2, 5, 33, 131),
    counted_size=512,
    timed_size=1 << 16,
    budgets=[Budget("predicted_time", 1.4)],
    starter_fails=["predicted_time"],
)
