"""Inputs, reference and budgets of the lab `tpc-layout`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random, Scratch


def digits_of(random: Random, pads: int, times: int, occupancy: float) -> Inputs:
    time, pad = np.nonzero(random.rand(times, pads) < occupancy)
    digits = np.stack([time, pad, random.randint(1, 1000, time.size), 0 * time], axis=1)
    cells = -(-pads // 64) * -(-times // 64) * 64 * 64
    sizes = {"n": time.size, "pads": pads, "times": times}
    return {"digits": digits.astype(np.uint16), "map": Scratch(2 * cells), **sizes}


def reference(given: Inputs) -> Outputs:
    hit = np.zeros((given["times"], given["pads"]), bool)
    hit[given["digits"][:, 0], given["digits"][:, 1]] = True
    run = longest = np.zeros(given["pads"], np.int32)
    for time_bin in hit:
        run = (run + 1) * time_bin
        longest = np.maximum(longest, run)
    return {"longest": longest}


LAB = Lab(
    kind="practice",
    parameters="const ushort4* digits, unsigned short* map, int* longest, int n, "
    "int pads, int times",
    families={
        "quiet pads": lambda random, size: digits_of(random, size, 256, 0.05),
        "noisy pads": lambda random, size: digits_of(random, size, 2 * size + 3, 0.9),
    },
    reference=reference,
    sizes=(0, 1, 2, 8, 9, 35),
    counted_size=128,
    timed_size=32768,
    budgets=[Budget("load_lines", 1.3)],
    starter_fails=["load_lines"],
)
