"""Inputs, reference and budgets of the lab `octree-envelope`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random


def signal(random: Random, n: int, low: int, high: int) -> Inputs:
    return {"samples": random.randint(4 * low, 4 * high, n).astype(np.float32) / 4, "n": n}


def reference(given: Inputs) -> Outputs:
    samples, starts = given["samples"], np.arange(0, given["n"], 128)
    return {
        "lows": np.minimum.reduceat(samples, starts),
        "highs": np.maximum.reduceat(samples, starts),
    }


LAB = Lab(
    kind="repair",
    parameters="const float* samples, float* lows, float* highs, int n",
    families={
        "air pressure": lambda random, n: signal(random, n, 900, 1100),
        "decibels": lambda random, n: signal(random, n, -90, -3),
    },
    reference=reference,
    sizes=(0, 1, 2, 31, 32, 33, 128, 129, 512, 650),
    counted_size=16384,
    timed_size=1 << 23,
    budgets=[Budget("shared_requests"), Budget("load_sectors")],
    starter_fails=["wrong_answer", "wrong_mask"],
)
