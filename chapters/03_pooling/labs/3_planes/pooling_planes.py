"""Inputs, reference and budgets of the lab `pooling-planes`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random


def image(random: Random, pixels: int, channels: int) -> Inputs:
    values = random.randint(0, 10_000, (pixels, channels)).astype(np.float32)
    return {"in": values, "pixels": pixels, "channels": channels}


def reference(given: Inputs) -> Outputs:
    return {"out": np.ascontiguousarray(given["in"].T)}


LAB = Lab(
    kind="transfer",
    parameters="const float* in, float* out, int pixels, int channels",
    families={
        "96 channels": lambda random, size: image(random, size, 96),
        "3 channels": lambda random, size: image(random, size, 3),
        "nearly square": lambda random, size: image(random, size, size + 2),
    },
    reference=reference,
    sizes=(0, 1, 2, 31, 32, 67),
    counted_size=128,
    timed_size=1 << 15,
    budgets=[Budget("predicted_time", 1.3)],
    starter_fails=["predicted_time"],
)
