"""Compares what a call left with what is expected, and shows the input."""

import numpy as np

from . import job
from .cases import Case
from .spec import Array, Lab, Scratch
from .verdict import Problem

_MOST_SHOWN = 40


def compare(lab: Lab, case: Case, reply: job.Reply) -> Problem | None:
    for name, value in case.inputs.items():
        if isinstance(value, np.ndarray) and reply.arguments[name] != value.tobytes():
            return Problem("changed_input", f"It changed its input `{name}`, on {case}.")
    for name, expected in case.expected.items():
        if difference := _difference(lab, name, expected, reply.arguments[name]):
            return Problem("wrong_answer", f"Wrong on {case}:\n{difference}", describe(lab, case))
    return None


def _difference(lab: Lab, name: str, expected: Array, data: bytes) -> str:
    if len(data) != expected.nbytes:
        return f"`{name}` came back with another size."
    got = np.frombuffer(data, expected.dtype).reshape(expected.shape)
    if expected.dtype.kind == "f":
        right = np.isclose(got, expected, lab.relative_error, lab.absolute_error)  # never for NaN
    else:
        right = got == expected
    wrong = np.flatnonzero(~right)
    if not wrong.size:
        return ""
    first = int(wrong[0])
    span = slice(first * got.itemsize, (first + 1) * got.itemsize)
    found = f"is {got.flat[first]!s}"
    if data[span] == job.poison(span.stop)[span]:
        found = "was never written, or was added to before it was set"
    place = "".join(f"[{index}]" for index in np.unravel_index(first, expected.shape))
    return (
        f"{name}{place} should be {expected.flat[first]!s}, and {found}. "
        f"Wrong elements: {wrong.size:,} of {expected.size:,}."
    )


def describe(lab: Lab, case: Case) -> str:
    lines = []
    for parameter in lab.signature:
        value = case.inputs.get(parameter.name)
        if value is None or isinstance(value, Scratch):
            continue
        start = f"{parameter.name} = "
        if isinstance(value, np.ndarray):
            value = np.array2string(
                value, 90, 7, separator=", ", prefix=start, threshold=_MOST_SHOWN, edgeitems=3
            )
        lines.append(f"{start}{value}")
    return "\n".join(lines)
