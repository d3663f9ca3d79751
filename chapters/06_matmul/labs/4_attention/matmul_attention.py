"""Inputs, reference and budgets of the lab `matmul-attention`."""

import numpy as np

from kernel_workbook.labs import Budget, Inputs, Lab, Outputs, Random, Scratch

WIDTH = 16


def tokens(random: Random, heads: int, length: int, centre: int = 0) -> Inputs:
    """Eighths make the scores exact. A `centre` moves them all far above or below 0."""
    q, k, v = random.randint(-8, 9, (3, heads, length, WIDTH), np.int8).astype(np.float32) / 8
    q[..., 0], k[..., 0] = abs(centre), np.sign(centre)
    scratch = Scratch(4 * heads * length * length)
    return {"q": q, "k": k, "v": v, "scratch": scratch, "heads": heads, "length": length}


def reference(given: Inputs) -> Outputs:
    scores = given["q"] @ given["k"].transpose(0, 2, 1)
    powers = np.exp(scores - scores.max(axis=2, keepdims=True))
    return {"out": powers @ given["v"] / powers.sum(axis=2, keepdims=True)}


LAB = Lab(
    kind="transfer",
    parameters="const float* q, const float* k, const float* v, float* out, float* scratch, "
    "int heads, int length",
    families={
        "windows of 64": lambda random, size: tokens(random, (size + 31) // 32, 64),
        "large scores": lambda random, size: tokens(random, 1, size + 1, 1000),
        "very negative scores": lambda random, size: tokens(random, 3, size // 8 + 1, -1000),
    },
    reference=reference,
    relative_error=1e-4,
    absolute_error=1e-4,
    sizes=(0, 1, 69),
    counted_size=128,
    timed_size=1 << 15,
    budgets=[Budget("predicted_time", 1.3)],
    starter_fails=["predicted_time"],
)
