"""Where time and memory go: by size, by stage, and in scratch."""

import math
from collections.abc import Sequence

from ..book import REFERENCE_CARD, Chapter
from ..figures import significant
from ..results import TOTAL
from ..stored import MissingResultsError
from . import canvas
from .canvas import Plot, explains_problems


@explains_problems
def scaling(
    chapter: Chapter, unit: str = "items", stage: str | None = None, card: str = REFERENCE_CARD
) -> Plot:
    """Time against the size of the built-in input, which counts `unit`."""
    stage = stage or chapter.peers.stage
    recording = chapter.recording(card)
    sizes = {name: int(name.rpartition("-")[2]) for name in recording.sweep}
    if len(sizes) < 2:
        raise MissingResultsError(
            f"{chapter.name} has only one size on the {card}; `./kwb record` measures several"
        )
    plot = Plot(f"{chapter.name}: time against size ({recording.card}, stage {stage})", height=4.6)
    (axes,) = plot.panels()
    limits = {}
    fastest = math.inf
    for index, variant in enumerate(recording.ladder):
        runs = {
            n: run for name, n in sizes.items() if (run := recording.find(variant, stage, name))
        }
        if runs:
            ms = [run.ms for run in runs.values()]
            shape = f"{canvas.marker(index)}-"
            axes.plot(list(runs), ms, shape, color=canvas.step_colour(index), ms=5, label=variant)
            fastest = min(fastest, *ms)
            limits.update({size: recording.limit_ms(run) for size, run in runs.items()})
    if not limits:
        raise MissingResultsError(f"{chapter.name} has no stage '{stage}' on the {card}")
    if all(limits.values()):
        x, y = zip(*sorted(limits.items()), strict=True)
        axes.plot(x, y, "--", color=canvas.INK, lw=1, label="limit of the card's memory")
        # At small sizes the limit is so far below that it would squash the steps together.
        axes.set_yscale("log")
        axes.set_ylim(bottom=max(min(y), min(fastest, max(y)) / 3) / 1.2)
    canvas.log_axis(axes, "x", f"size ({unit})")
    canvas.log_axis(axes, "y", "time (ms)")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=9)
    return plot


@explains_problems
def stages(chapter: Chapter, parts: Sequence[str] = (), card: str = REFERENCE_CARD) -> Plot:
    """A panel for each stage, with each step's time in it."""
    recording = chapter.recording(card)
    chosen = dict.fromkeys([*(parts or chapter.peers.parts or recording.stages), TOTAL])
    columns = {stage: steps for stage in chosen if (steps := recording.steps(stage))}
    if not columns:
        raise MissingResultsError(f"{chapter.name} has none of these stages: {', '.join(chosen)}")
    names = list(recording.ladder)
    title = f"{chapter.name}: time by stage ({recording.card}, {recording.default_input})"
    plot = Plot(title, height=1.4 + 0.33 * len(names))
    panels = plot.panels(len(columns), share_y=True)
    for axes, (stage, steps) in zip(panels, columns.items(), strict=True):
        rows = [names.index(run.variant) for run in steps]
        axes.barh(rows, [run.ms for run in steps], 0.7, color=canvas.BLUE)
        for row, run in zip(rows, steps, strict=True):
            canvas.write_beside(axes, significant(run.ms), run.ms, row, size=8)
        axes.set_xlim(0, max(run.ms for run in steps) * (1.1 + 0.09 * len(columns)))
        axes.set_title(stage, fontsize=10)
        axes.set_xlabel("time (ms)", fontsize=10)
        canvas.name_rows(axes, names)
    return plot


@explains_problems
def memory(chapter: Chapter, item: str = "item", card: str = REFERENCE_CARD) -> Plot:
    """The scratch that each step takes for the whole operation, in all and for each `item`."""
    recording = chapter.recording(card)
    steps = recording.steps()
    if not steps:
        raise MissingResultsError(f"{chapter.name} has no stage '{TOTAL}' on the {card}")
    title = f"{chapter.name}: scratch memory ({recording.card}, {recording.default_input})"
    plot = Plot(title, height=1.5 + 0.33 * len(steps))
    (axes,) = plot.panels()
    megabytes = [run.counter("scratch_bytes") / 1e6 for run in steps]
    axes.barh(range(len(steps)), megabytes, 0.7, color=canvas.BLUE)
    for row, (run, size) in enumerate(zip(steps, megabytes, strict=True)):
        each = significant(size * 1e6 / max(run.counter("items"), 1))
        text = f"{significant(size)} MB, {each} bytes per {item}"
        if size < 0.01:
            text = f"{size * 1e6:,.0f} bytes" if size else "none"
        canvas.write_beside(axes, text, size, row)
    data = steps[-1].counter("min_bytes") / 1e6
    label = f"for scale, the bytes that must move: {significant(data)} MB"
    axes.plot(data, len(steps) - 0.5, "^", color=canvas.INK, label=label, clip_on=False)
    axes.set_xlim(0, max(max(megabytes) * 1.45, data * 1.05, 1e-3))
    axes.set_xlabel("scratch (MB)", fontsize=10)
    canvas.name_rows(axes, [run.variant for run in steps])
    plot.legend_below(axes)
    return plot
