"""Inputs, reference and budgets of the lab `pooling-lanes`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random


def points(random: Random, n: int, channels: int, cells: int) -> Inputs:
    """Whole features add up to the same sum in any order."""
    return {
        "cell": random.randint(-1, cells + 1, n).astype(np.int32),
        "features": random.randint(-9, 10, (n, channels)).astype(np.float32),
        "n": n,
        "channels": channels,
        "cells": cells,
    }


def reference(given: Inputs) -> Outputs:
    cell, cells = given["cell"], given["cells"]
    kept = (cell >= 0) & (cell < cells)
    sums = [np.bincount(cell[kept], channel, cells) for channel in given["features"][kept].T]
    return {"pooled": np.stack(sums, axis=1).astype(np.float32)}


LAB = Lab(
    kind="practice",
    parameters="const int* cell, const float* features, float* pooled, int n, "
    "int channels, int cells",
    families={
        "32 channels": lambda random, n: points(random, n, 32, n // 4 + 1),
        "80 channels": lambda random, n: points(random, n, 80, n // 4 + 1),
        "1 channel": lambda random, n: points(random, n, 1, 3),
        "33 channels in one cell": lambda random, n: points(random, n, 33, 1),
    },
    reference=reference,
    sizes=(0, 1, 2, 33, 131),
    counted_size=1024,
    timed_size=132 * 1536,
    budgets=[Budget("predicted_time", 2)],
    starter_fails=["predicted_time"],
)
