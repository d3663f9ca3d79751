"""Inputs, reference and budgets of the lab `matmul-swizzle`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random

REVERSED = [int(f"{index:010b}"[::-1], 2) for index in range(1024)]


def signals(random: Random, count: int) -> Inputs:
    samples = random.standard_normal((count, len(REVERSED), 2)).astype(np.float32)
    return {"signals": samples, "count": count}


def reference(given: Inputs) -> Outputs:
    return {"reordered": np.ascontiguousarray(given["signals"][:, REVERSED])}


LAB = Lab(
    kind="transfer",
    parameters="const float2* signals, float2* reordered, int count",
    families={"noise": signals},
    reference=reference,
    sizes=(0, 1, 3),
    counted_size=8,
    timed_size=2048,
    budgets=[Budget("predicted_time", 1.2), Budget("bank_conflicts")],
    starter_fails=["bank_conflicts", "predicted_time"],
)
