"""Inputs, reference and budgets of the lab `tpc-transpose`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random


def charges(random: Random, times: int, pads: int) -> Inputs:
    by_time = random.randint(0, 1 << 16, (times, pads), np.uint16)
    return {"by_time": by_time, "times": times, "pads": pads}


def reference(given: Inputs) -> Outputs:
    return {"by_pad": np.ascontiguousarray(given["by_time"].T)}


LAB = Lab(
    kind="transfer",
    parameters="const unsigned short* by_time, unsigned short* by_pad, int times, int pads",
    families={
        "many pads": lambda random, size: charges(random, 2 * size, 4 * size),
        "few pads": lambda random, size: charges(random, 4 * size + 2, 6),
    },
    reference=reference,
    sizes=(0, 1, 2, 16, 33),
    counted_size=65,
    timed_size=1024,
    budgets=[Budget("predicted_time", 1.25)],
    starter_fails=["predicted_time"],
)
