"""What a lab's author declares."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

# NumPy promises that this generator's numbers never change, which it does not for the newer one.
Random = np.random.RandomState
Array = NDArray[Any]
# By parameter name: an array, an int, a float, or Scratch.
Inputs = dict[str, Any]
Outputs = dict[str, Array]
Kind = Literal["warm-up", "practice", "repair", "transfer", "project"]
Allowance = Literal["copies", "streams", "libraries"]

TIME = "predicted_time"  # the one metric that is no count; in nanoseconds

# The reasons that fail a run itself. Any other is a hazard or a budget.
_WRONG_ANSWERS = (
    *("compile", "library", "crash", "early_exit", "cuda_error", "timeout", "memory_limit"),
    *("output_limit", "wrong_answer", "changed_input", "host_work", "other_stream"),
)


class LabError(Exception):
    """A command cannot be carried out. The message is for its user."""


@dataclass(frozen=True)
class Scratch:
    """Device memory that a submission may use as it likes."""

    bytes: int


@dataclass(frozen=True)
class Budget:
    """A count or the predicted time may be `factor` times the solution's, plus `slack`."""

    metric: str  # TIME, or a key of budgets.METRICS
    factor: float = 1.25
    slack: int = 0


class Parameter(NamedTuple):
    type: str
    name: str

    @property
    def is_array(self) -> bool:
        return self.type.endswith("*")


class Marks(NamedTuple):
    answers: int
    hazards: int
    budgets: int


@dataclass(frozen=True, kw_only=True)
class Lab:
    kind: Kind
    parameters: str  # of solve(), without the stream that comes last
    families: Mapping[str, Callable[[Random, int], Inputs]]  # the first is counted and timed
    reference: Callable[[Inputs], Outputs]
    sizes: Sequence[int]
    counted_size: int
    timed_size: int
    budgets: Sequence[Budget]
    starter_fails: Sequence[str]
    # A float may be off by absolute + relative * |expected|. Integers match exactly.
    relative_error: float = 0.0
    absolute_error: float = 0.0
    # If so, solve() gets the host's arrays, and must allocate and copy for itself.
    on_host: bool = False
    allows: Sequence[Allowance] = ()
    pinned: Sequence[str] = ()  # the arrays that lie in the host's pinned memory
    # One thread that does everything meets most counts, and is no answer. So where time is not
    # predicted, a submission may have at most this many times fewer threads than the solution.
    coarsening: int = 8

    def __post_init__(self) -> None:
        if unknown := set(self.allows) - set(get_args(Allowance)):
            raise LabError(f"allows has {sorted(unknown)}; choose from {get_args(Allowance)}")
        if strays := set(self.pinned) - {x.name for x in self.signature if x.is_array}:
            raise LabError(f"pinned has {sorted(strays)}, which is no array of solve()")
        if self.pinned and "copies" not in self.allowed:
            raise LabError("pinned arrays need allows=['copies']")
        if self.on_host and self.is_timed:
            raise LabError("the time of allocations is not predicted: use pinned, not on_host")
        if self.kind == "project" and not self.is_timed:
            raise LabError(f"a project ranks by time, and needs Budget('{TIME}')")

    @property
    def allowed(self) -> set[str]:
        return {*self.allows, *(("allocations", "copies", "streams") if self.on_host else ())}

    @property
    def is_timed(self) -> bool:
        return any(budget.metric == TIME for budget in self.budgets)

    @property
    def signature(self) -> list[Parameter]:
        return [Parameter(*text.strip().rsplit(" ", 1)) for text in self.parameters.split(",")]

    @property
    def marks(self) -> Marks:
        """Most marks go to what the starter lacks, and none to what it has already."""
        faults = set(self.starter_fails) - {"threads", *(x.metric for x in self.budgets)}
        if not faults:
            return Marks(0, 0, 100)
        if faults.isdisjoint(_WRONG_ANSWERS):
            return Marks(0, 70, 30)
        return Marks(20, 10, 70) if self.kind in ("practice", "transfer") else Marks(30, 40, 30)
