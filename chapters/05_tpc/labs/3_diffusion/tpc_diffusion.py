"""Inputs, reference and budgets of the lab `tpc-diffusion`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random, Scratch


def rod(random: Random, n: int, steps: int) -> Inputs:
    cells = random.randint(1, 20, (n, 16), np.int8).astype(np.float32)
    cells[:, :5] /= cells[:, :5].sum(axis=1, keepdims=True)
    return {
        "cells": cells,
        "start": random.randint(100, 900, n).astype(np.float32),
        "spare": Scratch(4 * n),
        "table": Scratch(4 * 5 * (n + 64)),
        "n": n,
        "steps": steps,
    }


def reference(given: Inputs) -> Outputs:
    n, heat = given["n"], given["start"].astype(np.float64)
    weights = np.ascontiguousarray(given["cells"][:, :5].T)
    places = np.clip(np.arange(-2, n + 2), 0, n - 1)
    for _ in range(given["steps"] if n else 0):
        padded = heat[places]
        heat = sum(weights[k] * padded[k : k + n] for k in range(5))
    return {"result": heat.astype(np.float32)}


LAB = Lab(
    kind="transfer",
    parameters="const float* cells, const float* start, float* result, float* spare, "
    "float* table, int n, int steps",
    families={
        "16 steps": lambda random, n: rod(random, n, 16),
        "1 step": lambda random, n: rod(random, n, 1),
    },
    reference=reference,
    relative_error=1e-5,
    sizes=(0, 1, 2, 5, 32, 33, 131),
    counted_size=1001,
    timed_size=400_001,
    budgets=[Budget("predicted_time", 1.2)],
    starter_fails=["predicted_time"],
)
