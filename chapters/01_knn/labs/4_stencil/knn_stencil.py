"""Inputs, reference and budgets of the lab `knn-stencil`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random

SIDE = 7


def picture(random: Random, height: int, width: int) -> Inputs:
    """Whole numbers, so that any order of adding gives the same sums."""
    return {
        "image": random.randint(0, 256, (height, width)).astype(np.float32),
        "filter": random.randint(-9, 10, (SIDE, SIDE)).astype(np.float32),
        "height": height,
        "width": width,
    }


def reference(given: Inputs) -> Outputs:
    height, width = given["height"], given["width"]
    padded = np.pad(given["image"], SIDE // 2)
    out = np.zeros((height, width), np.float32)
    for (dy, dx), weight in np.ndenumerate(given["filter"]):
        out += weight * padded[dy : dy + height, dx : dx + width]
    return {"out": out}


LAB = Lab(
    kind="transfer",
    parameters="const float* image, const float* filter, float* out, int height, int width",
    allows=["copies"],
    families={
        "a square": lambda random, size: picture(random, size, size),
        "a wide strip": lambda random, size: picture(random, size // 8 + 1, 2 * size + 1),
    },
    reference=reference,
    sizes=(0, 1, 2, 7, 35),
    counted_size=70,
    timed_size=2048,
    budgets=[Budget("predicted_time", 1.4)],
    starter_fails=["predicted_time"],
)
