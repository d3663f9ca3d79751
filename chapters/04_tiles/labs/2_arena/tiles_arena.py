"""Inputs, reference and budgets of the lab `tiles-arena`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random, Scratch


def model(random: Random, n: int, shortest: int, longest: int) -> Inputs:
    shapes = random.randint(shortest, longest, (n, 2)).astype(np.int32)
    return {"shapes": shapes, "scratch": Scratch(8 * (n + 1)), "n": n}


def reference(given: Inputs) -> Outputs:
    sizes = given["shapes"].astype(np.int64).prod(axis=1)
    return {"offsets": np.concatenate([np.zeros(1, np.int64), sizes.cumsum()])}


LAB = Lab(
    kind="repair",
    parameters="const int2* shapes, long long* offsets, long long* scratch, int n",
    families={
        "small tensors": lambda random, n: model(random, n, 0, 500),
        "tensors under 1 GB": lambda random, n: model(random, n, 20_000, 31_000),
        "tensors over 4 GB": lambda random, n: model(random, n, 70_000, 200_000),
    },
    reference=reference,
    sizes=(0, 1, 2, 33, 128, 300),
    counted_size=4096,
    timed_size=1 << 20,
    budgets=[Budget("store_bytes"), Budget("load_sectors", 2)],
    starter_fails=["wrong_answer"],
)
