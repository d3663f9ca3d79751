"""Checks of arguments. While PyTorch traces, an extent may be a symbol, which any check passes."""

import operator
from collections.abc import Sequence
from typing import Any

from .hints import Shaped
from .libraries import dtype_name

LARGEST_INT = 2**31 - 1


def _as_int(value: Any) -> int:
    # torch.compile would compile again for each value that went through index().
    return value if type(value) is int else operator.index(value)


def whole_number(name: str, value: int, least: int, most: int = LARGEST_INT) -> int:
    try:
        number = _as_int(value)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {value!r}") from None
    if not least <= number <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {number}")
    return number


def whole_numbers(name: str, values: Sequence[int], count: int, least: int) -> tuple[int, ...]:
    try:
        numbers = tuple(_as_int(value) for value in values)
    except TypeError:
        raise TypeError(f"{name} must be {count} whole numbers, not {values!r}") from None
    if len(numbers) != count or not all(least <= number <= LARGEST_INT for number in numbers):
        raise ValueError(
            f"{name} must be {count} numbers from {least} to {LARGEST_INT}, not {values!r}"
        )
    return numbers


def require_dtype(name: str, array: Shaped, dtypes: Sequence[str]) -> None:
    if dtype_name(array) not in dtypes:
        raise TypeError(f"{name} must be {' or '.join(dtypes)}, not {dtype_name(array)}")


def require_shape(name: str, array: Shaped, *shapes: Sequence[int | str]) -> None:
    """A letter in a shape stands for any extent."""
    actual = array.shape
    for shape in shapes:
        if len(shape) == len(actual) and not any(map(_differ, shape, actual)):
            return
    wanted = " or ".join(f"[{', '.join(map(str, shape))}]" for shape in shapes)
    raise ValueError(f"{name} must have shape {wanted}, not {list(actual)}")


def _differ(wanted: object, extent: object) -> bool:
    return isinstance(wanted, int) and isinstance(extent, int) and wanted != extent
