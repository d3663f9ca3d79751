"""Counts and lane addresses, from the JSON that `inspect --json` writes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .peers import AccessChoice
from .stored import MissingResultsError, reading, require_version

SECTOR_BYTES = 32
_OPERATIONS = ("load", "store", "atomic")


@dataclass(frozen=True)
class Counts:
    """Of a source line, a kernel, or several added up."""

    requests: int = 0  # to global memory
    sectors: int = 0
    cache_lines: int = 0
    shared_requests: int = 0
    passes: int = 0
    conflicts: int = 0
    atomics: int = 0
    barriers: int = 0
    lane_requests: float = 0  # active lanes, summed over all requests

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(**{name: mine + getattr(other, name) for name, mine in vars(self).items()})

    @property
    def sectors_per_request(self) -> float:
        return self.sectors / max(self.requests, 1)

    @property
    def lines_per_request(self) -> float:
        return self.cache_lines / max(self.requests, 1)

    @property
    def active_lanes(self) -> float:
        return self.lane_requests / max(self.requests + self.shared_requests, 1)


@dataclass(frozen=True)
class Access:
    """A source line, with one warp's request as a sample."""

    variant: str
    kernel: str
    place: str  # "v0_baseline.cu:31"
    source: str
    counts: Counts
    space: str  # "global" or "shared"
    operation: str
    bytes: int  # of each lane
    addresses: Sequence[int | None]  # by lane; None for an inactive one


@dataclass(frozen=True)
class Kernel:
    variant: str
    name: str
    counts: Counts
    sampled: bool  # counted on some blocks, and scaled up
    accesses: Sequence[Access]


@dataclass(frozen=True)
class Inspection:
    input: str
    stage: str
    kernels: Sequence[Kernel]
    hazards: Mapping[tuple[str, str], int]  # by variant and kernel

    @property
    def variants(self) -> list[str]:
        return list(dict.fromkeys(kernel.variant for kernel in self.kernels))

    def access(self, choice: AccessChoice) -> Access:
        """The costliest of the lines that match."""
        matches = [
            access
            for kernel in self.kernels
            if kernel.variant == choice.variant and choice.kernel in kernel.name
            for access in kernel.accesses
            if choice.source in access.source
        ]
        if not matches:
            raise MissingResultsError(
                f"`inspect` saw no access of {choice.variant} with '{choice.kernel}' in its "
                f"kernel's name and '{choice.source}' on its line"
            )
        return max(matches, key=lambda access: access.counts.sectors + access.counts.passes)


def read_inspection(path: Path) -> Inspection:
    with reading(path, "the JSON of `inspect`") as document:
        require_version(path, document["version"], 1)
        return Inspection(
            input=document["input"],
            stage=document["stage"],
            kernels=[_read_kernel(kernel) for kernel in document["kernels"]],
            hazards=Counter((h["variant"], h["kernel"]) for h in document["hazards"]),
        )


def _read_kernel(kernel: Mapping[str, Any]) -> Kernel:
    variant, name = kernel["variant"], kernel["name"]
    accesses = [
        Access(
            variant=variant,
            kernel=name,
            place=f"{Path(line['file']).name}:{line['line']}",
            source=line["source"].strip(),
            counts=_read_counts(line),
            space=warp["space"],
            operation=warp["operation"],
            bytes=warp["bytes"],
            addresses=warp["addresses"],
        )
        for line in kernel["lines"]
        for warp in line["warps"]
    ]
    return Kernel(variant, name, _read_counts(kernel), kernel["sampled"], accesses)


def _read_counts(entry: Mapping[str, Any]) -> Counts:
    requests = sum(entry[f"global_{operation}_requests"] for operation in _OPERATIONS)
    shared_requests = sum(entry[f"shared_{operation}_requests"] for operation in _OPERATIONS)
    return Counts(
        requests=requests,
        sectors=sum(entry[f"global_{operation}_sectors"] for operation in _OPERATIONS),
        cache_lines=sum(entry[f"global_{operation}_cache_lines"] for operation in _OPERATIONS),
        shared_requests=shared_requests,
        passes=entry["shared_load_passes"] + entry["shared_store_passes"],
        conflicts=entry["shared_bank_conflicts"],
        atomics=entry["atomics"],
        barriers=entry["barriers"],
        lane_requests=entry["active_lanes"] * (requests + shared_requests),
    )
