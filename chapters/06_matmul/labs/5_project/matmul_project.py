"""Inputs, reference and budgets of the lab `matmul-project`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random, Scratch

WIDTH = 32


def search(random: Random, m: int, n: int, largest: int) -> Inputs:
    vectors, codes = (random.randint(-largest, largest + 1, (x, WIDTH)) for x in (m, n))
    return {
        "vectors": vectors.astype(np.float32),
        "codes": codes.astype(np.float32),
        "scratch": Scratch(4 * WIDTH * (m + n + 256)),
        "m": m,
        "n": n,
    }


def reference(given: Inputs) -> Outputs:
    """A vector's own length is the same for all codes. Floats hold these sums exactly."""
    codes = given["codes"]
    excess = given["vectors"] @ (-2 * codes.T)
    excess += (codes**2).sum(axis=1)
    return {"nearest": excess.argmin(axis=1).astype(np.int32)}


LAB = Lab(
    kind="project",
    parameters="const float* vectors, const float* codes, int* nearest, void* scratch, "
    "int m, int n",
    allows=["libraries"],
    families={
        "256 codes": lambda random, size: search(random, size, 256, 100),
        "many ties": lambda random, size: search(random, size // 4 + 1, 9 * size + 1, 1),
    },
    reference=reference,
    sizes=(0, 1, 2, 35),
    counted_size=259,
    timed_size=132 * 256,
    budgets=[Budget("predicted_time", 1.25)],
    starter_fails=["predicted_time"],
)
