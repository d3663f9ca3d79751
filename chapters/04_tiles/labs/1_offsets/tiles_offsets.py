"""Inputs, reference and budgets of the lab `tiles-offsets`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random, Scratch


def gaussians(random: Random, n: int, visible: float, widest: int) -> Inputs:
    first = random.randint(0, 100, n)
    widths = random.randint(1, widest + 1, n) * (random.rand(n) < visible)
    spans = np.stack([first, first + widths], axis=1).astype(np.int32)
    return {"spans": spans, "scratch": Scratch(4 * n), "n": n}


def reference(given: Inputs) -> Outputs:
    first, last = given["spans"].T
    owner = np.repeat(np.arange(given["n"]), last - first)
    place = np.arange(owner.size) - np.searchsorted(owner, owner)
    return {"pairs": np.stack([first[owner] + place, owner], axis=1).astype(np.int32)}


LAB = Lab(
    kind="practice",
    parameters="const int2* spans, int2* pairs, int* scratch, int n",
    families={
        "mostly off screen": lambda random, n: gaussians(random, n, 0.25, 2),
        "all on screen": lambda random, n: gaussians(random, n, 1, 6),
    },
    reference=reference,
    sizes=(0, 1, 2, 33, 128, 129, 700),
    counted_size=8192,
    timed_size=1 << 20,
    budgets=[Budget("predicted_time", 1.5)],
    starter_fails=["predicted_time"],
)
