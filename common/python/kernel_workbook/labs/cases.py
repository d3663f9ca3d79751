"""A lab's inputs and expected answers, all derived from one key."""

import hmac
import traceback
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .spec import Inputs, Lab, LabError, Outputs, Random


@dataclass(frozen=True)
class Case:
    family: str
    size: int
    lane_seed: int  # 0 for lanes in lockstep
    inputs: Inputs
    expected: Outputs

    def __str__(self) -> str:
        order = ", lanes out of step" if self.lane_seed else ""
        return f"'{self.family}' of size {self.size:,}{order}"


class Cases:
    def __init__(self, lab: Lab, key: bytes) -> None:
        self._lab = lab
        self._key = key
        self._first_family = next(iter(lab.families))

    def of_sizes(self, family: str, sizes: list[int]) -> list[Case]:
        """Each size twice with other data, so that a result kept from the call before is wrong."""
        return [self._make(family, size, shuffled) for size in sizes for shuffled in (False, True)]

    @cached_property
    def checked(self) -> list[Case]:
        """Smallest first."""
        sizes = list(self._lab.sizes)
        cases = [case for family in self._lab.families for case in self.of_sizes(family, sizes)]
        return sorted(cases, key=lambda case: case.size)

    @cached_property
    def counted(self) -> Case:
        return self._make(self._first_family, self._lab.counted_size, False)

    @cached_property
    def timed(self) -> Case:
        return self._make(self._first_family, self._lab.timed_size, False)

    def _make(self, family: str, size: int, shuffled: bool) -> Case:
        seed = hmac.digest(self._key, f"{family}/{size}/{shuffled}".encode(), "sha256")
        words = np.frombuffer(seed, "<u4")
        try:
            inputs = self._lab.families[family](Random(words[1:]), size)
            expected = self._lab.reference(inputs)
        except Exception as error:
            own = traceback.extract_tb(error.__traceback__, limit=2)[-1]  # the lab's function
            raise LabError(
                f"{own.filename}:{own.lineno} fails for '{family}' of size {size:,}: {error!r}"
            ) from error
        names = sorted(parameter.name for parameter in self._lab.signature)
        if sorted([*inputs, *expected]) != names:
            raise LabError(
                f"the lab's parameters are {names}, but '{family}' gives {sorted(inputs)} "
                f"and the reference {sorted(expected)}"
            )
        return Case(family, size, int(words[0]) + 1 if shuffled else 0, inputs, expected)
