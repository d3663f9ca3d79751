"""Inputs, reference and budgets of the lab `tpc-exposure`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random


def image(random: Random, rows: int, width: int) -> Inputs:
    return {"image": random.randint(0, 256, (rows, width), np.uint8), "rows": rows, "width": width}


def reference(given: Inputs) -> Outputs:
    return {"sums": given["image"].sum(axis=1, dtype=np.int32)}


LAB = Lab(
    kind="repair",
    parameters="const unsigned char* image, int* sums, int rows, int width",
    families={
        "a wide image": lambda random, width: image(random, width // 16 + 1, width),
        "19 rows": lambda random, width: image(random, 19, width),
    },
    reference=reference,
    sizes=(0, 1, 5, 15, 16, 32, 33, 47, 640, 683),
    counted_size=2001,
    timed_size=16001,
    budgets=[Budget("load_requests", 1.75)],
    starter_fails=["cuda_error", "misaligned"],
)
