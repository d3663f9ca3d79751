"""Inputs, reference and budgets of the lab `pooling-histogram`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random


def frame(random: Random, n: int, darkest: int, brightest: int) -> Inputs:
    """The darker of two draws, so that dark values are the commoner."""
    draws = random.randint(darkest, brightest + 1, (2, n), np.uint8)
    return {"pixels": draws.min(axis=0), "n": n}


def reference(given: Inputs) -> Outputs:
    return {"counts": np.bincount(given["pixels"], minlength=256).astype(np.int32)}


LAB = Lab(
    kind="transfer",
    parameters="const unsigned char* pixels, int* counts, int n",
    families={
        "dusk": lambda random, n: frame(random, n, 0, 255),
        "glare": lambda random, n: frame(random, n, 254, 255),
    },
    reference=reference,
    sizes=(0, 1, 2, 33, 257, 5003),
    counted_size=20_000,
    timed_size=3840 * 2160,
    budgets=[Budget("predicted_time", 1.5)],
    starter_fails=["predicted_time"],
)
