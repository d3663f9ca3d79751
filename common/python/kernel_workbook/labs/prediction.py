"""A submission's predicted time, and what the simulator says limits it."""

from dataclasses import dataclass
from typing import Any

from .files import printable
from .source import Source, own_line

_LIMITERS = {
    "dram": "DRAM",
    "l2": "L2",
    "l1": "L1 and shared memory",
    "pipe": "arithmetic",
    "issue": "instruction issue",
    "launches": "starting kernels and blocks",
}
_CAPS = {"shared_memory": "shared memory", "registers": "registers", "grid": "the grid's size"}
_MOST_KERNELS = 4
_NOTABLE_SHARE = 0.2


def in_milliseconds(nanoseconds: float) -> str:
    return f"{nanoseconds / 1e6:.4f} ms"


def _nanoseconds_of(kernel: dict[str, Any]) -> float:
    return float(kernel["predicted_ms"]) * 1e6


@dataclass(frozen=True)
class Prediction:
    nanoseconds: int  # of all of solve()
    kernels: list[dict[str, Any]]  # as docs/inspect.md describes

    @property
    def _outside_kernels(self) -> float:
        return self.nanoseconds - sum(map(_nanoseconds_of, self.kernels))

    def limiters(self) -> list[str]:
        lines = []
        for kernel in sorted(self.kernels, key=_nanoseconds_of, reverse=True)[:_MOST_KERNELS]:
            limiter = _LIMITERS.get(kernel["limiter"], kernel["limiter"])
            launches = f" in {kernel['launches']:,} launches" if kernel["launches"] > 1 else ""
            cap = _CAPS.get(kernel["occupancy_cap"]) if kernel["occupancy"] < 1 else None
            lines.append(
                f"  {kernel['name'][:40]}: {in_milliseconds(_nanoseconds_of(kernel))}{launches}, "
                f"limited by {limiter}; occupancy {kernel['occupancy']:.0%}"
                + (f", capped by {cap}" if cap else "")
            )
        if self._outside_kernels > _NOTABLE_SHARE * self.nanoseconds:
            lines.append(f"  copies, memsets and waits: {in_milliseconds(self._outside_kernels)}")
        return list(map(printable, lines))

    def advice(self, source: Source) -> str:
        """On whatever takes longest."""
        kernel = max(self.kernels, key=_nanoseconds_of, default=None)
        if not kernel or self._outside_kernels > _nanoseconds_of(kernel):
            return "Most of it is spent outside kernels: wait less, or overlap the copies."
        lines = [
            f"{line['share']:>6.0%}  {source.quote(own_line(line))}"
            for line in kernel["costly_lines"]
        ]
        return "\n".join([*lines, printable(kernel["advice"])])
