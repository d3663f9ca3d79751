"""Timings, from the Google Benchmark JSON that `bench` and `compare --json` write."""

import statistics
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .stored import MissingResultsError, ResultsError, ResultsWarning, reading, require_version

TOTAL = "total"
_MS_PER_UNIT = {"ns": 1e-6, "us": 1e-3, "ms": 1.0, "s": 1e3}
_OPTIMIZED_BUILDS = {"release", "relwithdebinfo", "minsizerel"}

Key = tuple[str, str, str]  # variant, stage, input


@dataclass(frozen=True)
class Run:
    """The repetitions of one variant on one stage and input."""

    variant: str
    stage: str
    input: str
    ms: float  # the median
    lower_quartile_ms: float
    upper_quartile_ms: float
    counters: Mapping[str, float]

    def counter(self, name: str) -> float:
        """0 where the chapter does not report it."""
        return self.counters.get(name, 0.0)

    @property
    def spread(self) -> float:
        """The range of the middle half of the repetitions, as a share of the median."""
        return (self.upper_quartile_ms - self.lower_quartile_ms) / self.ms

    @property
    def gbs(self) -> float:
        """The bytes that any method must move, over this one's time."""
        return self.counter("min_bytes") / self.ms / 1e6


@dataclass(frozen=True)
class Recording:
    """One chapter's runs on one card."""

    chapter: str
    card: str  # a short label: "H100"
    context: Mapping[str, Any]
    ladder: tuple[str, ...]
    default_input: str
    read_bandwidth_gbs: float
    runs: Mapping[Key, Run]

    @property
    def variants(self) -> list[str]:
        """The ladder, then the side and peer rows."""
        return _unique([*self.ladder, *(run.variant for run in self.runs.values())])

    @property
    def stages(self) -> list[str]:
        return _unique(run.stage for run in self.runs.values())

    @property
    def inputs(self) -> list[str]:
        return _unique(run.input for run in self.runs.values())

    @property
    def sweep(self) -> list[str]:
        """The built-in input at each recorded size, smallest first."""
        family = self.default_input.rpartition("-")[0]
        parts = (name.rpartition("-") for name in self.inputs)
        sizes = [int(size) for stem, _, size in parts if stem == family and size.isdigit()]
        return [f"{family}-{size}" for size in sorted(sizes)]

    @property
    def workloads(self) -> list[str]:
        """The inputs that came from files."""
        return [name for name in self.inputs if name not in self.sweep]

    def find(self, variant: str, stage: str = TOTAL, input: str | None = None) -> Run | None:
        name = self.ladder[-1] if variant == "best" else variant
        return self.runs.get((name, stage, input or self.default_input))

    def run(self, variant: str, stage: str = TOTAL, input: str | None = None) -> Run:
        found = self.find(variant, stage, input)
        if found is None:
            name = f"{variant}/{stage}/{input or self.default_input}"
            raise MissingResultsError(f"{self.chapter} has no run of {name} on the {self.card}")
        return found

    def steps(self, stage: str = TOTAL, input: str | None = None) -> list[Run]:
        """The recorded steps of the ladder, in order."""
        return [run for name in self.ladder if (run := self.find(name, stage, input))]

    def limit_ms(self, run: Run) -> float:
        """The time in which the card could read the bytes that the operation must move."""
        if self.read_bandwidth_gbs <= 0:
            return 0.0
        return run.counter("min_bytes") / self.read_bandwidth_gbs / 1e6


def read_recording(*paths: Path, card: str | None = None) -> Recording:
    """Merges files of one chapter and card. The first gives the context and wins a tie."""
    first, *others = (_read_file(path) for path in paths)
    runs = dict(first.runs)
    for path, other in zip(paths[1:], others, strict=True):
        if (other.chapter, other.card) != (first.chapter, first.card):
            raise ResultsError(
                f"{path} is {other.chapter} on the {other.card}, "
                f"but {paths[0]} is {first.chapter} on the {first.card}"
            )
        runs.update({key: run for key, run in other.runs.items() if key not in runs})
    return replace(first, runs=runs, card=card or first.card)


def short_card_name(name: str) -> str:
    """`NVIDIA H100 80GB HBM3` gives `H100`, and `NVIDIA GeForce RTX 4070` gives `RTX 4070`."""
    brands = {"NVIDIA", "GeForce", "Tesla", "GPU"}
    words = name.replace("-", " ").split()
    kept = [w for w in words if w not in brands and not w.endswith("GB") and w[:3] != "HBM"]
    return " ".join(kept) or name


def _read_file(path: Path) -> Recording:
    with reading(path, "the JSON of a chapter's `bench`") as document:
        context = document["context"]
        require_version(path, context["kwb_format"], 1)
        _require_meaningful_times(path, context)
        runs = _read_runs(path, document["benchmarks"])
        inputs = _unique(run.input for run in runs.values())
        default_input = context["default_input"]
        return Recording(
            chapter=context["chapter"],
            card=short_card_name(context["card"]),
            context=context,
            ladder=tuple(context["variants"].split(",")),
            default_input=default_input if default_input in inputs else inputs[-1],
            read_bandwidth_gbs=float(context.get("read_bandwidth_gbs", 0)),
            runs=runs,
        )


def _require_meaningful_times(path: Path, context: Mapping[str, Any]) -> None:
    if context["backend"] != "gpu":
        raise ResultsError(f"{path} was timed on the CPU backend, which says nothing about a GPU")
    if context["build_type"].lower() not in _OPTIMIZED_BUILDS:
        raise ResultsError(
            f"{path} comes from a {context['build_type'] or 'plain'} build, whose times mislead; "
            "measure again after `./kwb build -DCMAKE_BUILD_TYPE=Release`"
        )


def _read_runs(path: Path, entries: Iterable[Mapping[str, Any]]) -> dict[Key, Run]:
    groups: dict[Key, list[Mapping[str, Any]]] = defaultdict(list)
    for entry in entries:
        # Google Benchmark appends its settings to a name: /iterations:1/manual_time.
        variant, stage, input = entry["run_name"].split("/")[:3]
        groups[variant, stage, input].append(entry)

    summaries = {key: _summarize(key, group) for key, group in groups.items()}
    runs = {key: run for key, run in summaries.items() if run}
    if not runs:
        raise ResultsError(f"{path} holds no successful run")
    if failed := ["/".join(key) for key in groups if key not in runs]:
        message = f"{path.name}: left out, because they failed or were wrong: {', '.join(failed)}"
        warnings.warn(message, ResultsWarning, stacklevel=2)
    return runs


def _summarize(key: Key, entries: list[Mapping[str, Any]]) -> Run | None:
    if any(_failed(entry) for entry in entries):
        return None
    repetitions = [entry for entry in entries if entry.get("run_type") != "aggregate"]
    # --benchmark_report_aggregates_only leaves no repetitions.
    timed = repetitions or [e for e in entries if e["aggregate_name"] == "median"]
    times = [entry["real_time"] * _MS_PER_UNIT[entry["time_unit"]] for entry in timed]
    if not times or not min(times) > 0:
        return None
    counters = {
        name: statistics.median(float(entry.get(name, value)) for entry in timed)
        for name, value in timed[0].items()
        if isinstance(value, int | float)
    }
    # Python before 3.13 takes no quantiles of one value.
    sample = times if len(times) > 1 else times * 2
    lower, median, upper = statistics.quantiles(sample, n=4, method="inclusive")
    return Run(*key, median, lower, upper, counters)


def _failed(entry: Mapping[str, Any]) -> bool:
    if entry.get("error_occurred") or entry.get("skipped"):
        return True
    # A variant that declares a hazard may be wrong: that is its lesson.
    is_statistic = entry.get("run_type") == "aggregate" and entry["aggregate_name"] != "median"
    return bool(entry.get("wrong") and not entry.get("unsafe") and not is_statistic)


def _unique(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
