"""Tables of one figure: chosen variants by stages and inputs."""

from collections.abc import Sequence

from ..figures import significant, times
from ..results import Run
from ..stored import ResultsError
from .markdown import DASH, table
from .request import Named, Request, known

_UNITS = {
    "ms": "Milliseconds",
    "gbs": "GB/s of the bytes that must move",
    "speedup": "Speed-up over the first row",
    "mb": "Scratch in MB",
}


def stages(request: Request) -> str:
    recording = request.recording
    on_ladder = [stage for stage in recording.stages if recording.steps(stage, request.input)]
    return _by_stage_and_input(request, request.stages(on_ladder), request.inputs())


def sizes(request: Request) -> str:
    return _by_stage_and_input(request, request.stages(), request.inputs(request.recording.sweep))


def grid(request: Request) -> str:
    if request.text("pattern"):
        return _pivot(request)
    return _by_stage_and_input(request, request.stages(), request.inputs())


def _by_stage_and_input(request: Request, stages: list[Named], inputs: list[Named]) -> str:
    columns = [(stage, input) for stage in stages for input in inputs]
    if len(inputs) == 1:
        header, fixed = [stage.label for stage in stages], [inputs[0].name]
    elif len(stages) == 1:
        header, fixed = [input.label for input in inputs], [f"stage `{stages[0].name}`"]
    else:
        header, fixed = [f"{stage.label}, {input.label}" for stage, input in columns], []
    rows = [
        (label, [request.recording.find(name, s.name, i.name) for s, i in columns])
        for name, label in request.rows()
    ]
    return _render(request, fixed, header, rows)


def _pivot(request: Request) -> str:
    """Rows and columns are both parts of a variant's name."""
    recording, stage, input = request.recording, request.stage, request.input
    pattern, columns = request.text("pattern"), request.names("columns")
    if not columns or not request.names("rows"):
        raise ResultsError("a pattern needs rows= and columns=")
    rows = []
    for row, label in request.names("rows"):
        names = [pattern.replace("{row}", row).replace("{column}", c.name) for c in columns]
        if not set(names) & set(recording.variants):
            known("variant", names[0], recording.variants)
        rows.append((label, [recording.find(name, stage, input) for name in names]))
    return _render(request, [input, f"stage `{stage}`"], [c.label for c in columns], rows)


def _render(
    request: Request,
    fixed: Sequence[str],
    header: Sequence[str],
    rows: Sequence[tuple[str, Sequence[Run | None]]],
) -> str:
    unit = request.text("unit", "ms")
    rows = [(label, runs) for label, runs in rows if any(runs)]
    counters = {name: None for _, runs in rows for run in runs if run for name in run.counters}
    known("unit", unit, [*_UNITS, *counters])
    cells = [
        [label, *(_cell(unit, run, first) for run, first in zip(runs, rows[0][1], strict=True))]
        for label, runs in rows
    ]
    on_host = all(run.counter("on_host") for _, runs in rows for run in runs if run)
    machine = f"the CPU beside the {request.recording.card}" if on_host else request.recording.card
    title = _UNITS.get(unit, unit.replace("_", " ").capitalize())
    return table(f"{title}; {', '.join([machine, *fixed])}.", ["Variant", *header], cells)


def _cell(unit: str, run: Run | None, first: Run | None) -> str:
    if run is None:
        return DASH
    if unit == "speedup":
        return times(first.ms / run.ms) if first else DASH
    values = {
        **run.counters,
        "ms": run.ms,
        "gbs": run.gbs,
        "mb": run.counter("scratch_bytes") / 1e6,
    }
    if unit not in values:
        return DASH
    is_count = unit not in _UNITS and values[unit].is_integer()
    return f"{values[unit]:,.0f}" if is_count else significant(values[unit])
