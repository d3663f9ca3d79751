"""Inputs, reference and budgets of the lab `pooling-pillars`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random


def frame(random: Random, n: int, width: int, height: int, below: int, beyond: int) -> Inputs:
    """Points reach `below` squares before the grid, and `beyond` squares past it."""
    x, y = (random.randint(-4 * below, 4 * (squares + beyond), n) for squares in (width, height))
    points = np.stack([x, y], axis=1).astype(np.float32) / 8
    return {"points": points, "side": 0.5, "n": n, "width": width, "height": height}


def reference(given: Inputs) -> Outputs:
    width, height = given["width"], given["height"]
    column, row = np.floor(given["points"] / given["side"]).astype(int).T
    kept = (column >= 0) & (column < width) & (row >= 0) & (row < height)
    counts = np.bincount((row * width + column)[kept], minlength=width * height)
    return {"counts": counts.reshape(height, width).astype(np.int32)}


LAB = Lab(
    kind="repair",
    parameters="const float2* points, float side, int* counts, int n, int width, int height",
    families={
        "inside the grid": lambda random, n: frame(random, n, 64, 48, 0, 0),
        "around the far edges": lambda random, n: frame(random, n, 3, 2, 0, 2),
        "around the near edges": lambda random, n: frame(random, n, 2, 3, 2, 0),
    },
    reference=reference,
    sizes=(0, 1, 2, 3, 33, 300),
    counted_size=4096,
    timed_size=1 << 21,
    budgets=[Budget("atomics"), Budget("load_sectors", 2.5)],
    starter_fails=["cuda_error", "invalid_call"],
)
