"""Counts and predicted time, and the limits that the solution's set on them."""

import json
import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

from ..stored import reading, require_version
from .catalog import LabFolder
from .prediction import Prediction, in_milliseconds
from .source import Source, own_line
from .spec import TIME, Budget, Lab, LabError
from .verdict import Problem, Verdict

VERSION = 1

_OPERATIONS = ("load", "store", "atomic")
# For each, its name in words, and the fields of inspect's report that it adds up.
METRICS: dict[str, tuple[str, list[str]]] = {
    "load_requests": ("global load requests", ["global_load_requests"]),
    "load_sectors": ("sectors loaded", ["global_load_sectors"]),
    "load_lines": ("cache lines loaded", ["global_load_cache_lines"]),
    "store_sectors": ("sectors stored", ["global_store_sectors"]),
    "store_bytes": ("bytes stored", ["global_store_bytes_used"]),
    "sectors": ("sectors moved", [f"global_{x}_sectors" for x in _OPERATIONS]),
    "atomics": ("global atomics", ["global_atomics"]),
    "shared_requests": ("shared memory requests", [f"shared_{x}_requests" for x in _OPERATIONS]),
    "bank_conflicts": ("bank conflicts", ["shared_bank_conflicts"]),
    "barriers": ("barriers", ["barriers"]),
}


def _sum(counts: dict[str, Any], metric: str) -> int:
    return sum(int(counts[field]) for field in METRICS[metric][1])


def totals(report: dict[str, Any]) -> dict[str, int]:
    kernels = report["kernels"]
    counts = {metric: sum(_sum(kernel, metric) for kernel in kernels) for metric in METRICS}
    return {**counts, "threads": sum(int(kernel["threads"]) for kernel in kernels)}


def _sizes(lab: Lab) -> dict[str, int]:
    return {"counted_size": lab.counted_size, "timed_size": lab.timed_size}


def stored_form(lab: Lab, counts: dict[str, int]) -> str:
    return json.dumps({"version": VERSION, **_sizes(lab), "solution": counts}, indent=2) + "\n"


@dataclass(frozen=True)
class Budgets:
    lab: Lab
    solution: dict[str, int]

    @classmethod
    def load(cls, lab: LabFolder) -> "Budgets":
        """From counts.json, since a handout has no solution to count."""
        cure = f"run `./kwb lab {lab.id} --calibrate`"
        if not lab.counts_file.exists():
            raise LabError(f"{lab.id} has no budgets yet: {cure}")
        with reading(lab.counts_file, "a lab's counts") as stored:
            require_version(lab.counts_file, stored["version"], VERSION)
            names = [*(budget.metric for budget in lab.spec.budgets), "threads"]
            # Older files have no sizes.
            resized = any(x in stored and stored[x] != n for x, n in _sizes(lab.spec).items())
            if resized or any(x not in stored["solution"] for x in names):
                raise LabError(f"{lab.id} has changed since its budgets were set: {cure}")
            return cls(lab.spec, {x: int(stored["solution"][x]) for x in names})

    def limit(self, budget: Budget) -> int:
        return math.ceil(budget.factor * self.solution[budget.metric]) + budget.slack

    @property
    def fewest_threads(self) -> int:
        """A budget of time needs no such floor."""
        return 0 if self.lab.is_timed else self.solution["threads"] // self.lab.coarsening

    @property
    def counted(self) -> list[Budget]:
        return [budget for budget in self.lab.budgets if budget.metric != TIME]

    @property
    def most_nanoseconds(self) -> int:
        return min(self.limit(x) for x in self.lab.budgets if x.metric == TIME)

    def judge_counts(self, report: dict[str, Any], source: Source, verdict: Verdict) -> None:
        counts = totals(report)
        for budget in self.counted:
            count, name = counts[budget.metric], METRICS[budget.metric][0]
            verdict.budget_lines.append(f"{name:<24}{count:>9,}   budget {self.limit(budget):,}")
            if count > self.limit(budget):
                lines = _costliest_lines(report, budget.metric, source)
                text = f"Too many {name}. Most come from:\n{lines}"
                verdict.budgets.append(Problem(budget.metric, text))
        if counts["threads"] < self.fewest_threads:
            text = f"{counts['threads']:,} threads leave a GPU idle: use {self.fewest_threads:,}"
            verdict.budgets.append(Problem("threads", f"{text} or more."))

    def judge_time(self, prediction: Prediction, source: Source, verdict: Verdict) -> None:
        time, most = prediction.nanoseconds, self.most_nanoseconds
        verdict.budget_lines += [
            f"{'predicted time':<24}{in_milliseconds(time):>9}   budget {in_milliseconds(most)}",
            f"That is {time / self.solution[TIME]:.2f} times the solution's, on an H100 at size "
            f"{self.lab.timed_size:,}. It is not measured.",
            *prediction.limiters(),
        ]
        if time > most:
            text = f"Too slow: {1 - most / time:.1%} of the time must go."
            verdict.budgets.append(Problem(TIME, f"{text}\n{prediction.advice(source)}"))


def _costliest_lines(report: dict[str, Any], metric: str, source: Source) -> str:
    by_line: Counter[int] = Counter()
    for kernel in report["kernels"]:
        for line in kernel["lines"]:
            by_line[own_line(line)] += _sum(line, metric)
    return "\n".join(
        f"{count:>9,}  {source.quote(line)}"
        for line, count in by_line.most_common(3)
        if count * 10 >= by_line.total()
    )
