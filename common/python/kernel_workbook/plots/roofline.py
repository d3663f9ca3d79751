"""The roofline: useful work per second against useful work per byte."""

import numpy as np

from ..book import REFERENCE_CARD, Chapter
from ..figures import percent, significant
from ..stored import MissingResultsError
from . import canvas
from .canvas import Plot, explains_problems


@explains_problems
def roofline(chapter: Chapter, stage: str | None = None, card: str = REFERENCE_CARD) -> Plot:
    """Both axes count necessary work, so steps with the same data climb one vertical line."""
    stage = stage or chapter.peers.stage
    recording = chapter.recording(card)
    steps = [run for run in recording.steps(stage) if run.counter("min_bytes")]
    bandwidth = recording.read_bandwidth_gbs
    if not steps or bandwidth <= 0:
        raise MissingResultsError(f"{chapter.name}/{stage} has no byte counts on the {card}")
    peak = float(recording.context.get("peak_fp32_gflops", 0)) or np.inf
    # A stage that only moves integers about is credited with one operation for each item.
    work = steps[-1].counter("min_flops") or steps[-1].counter("items")
    intensities = [work / run.counter("min_bytes") for run in steps]

    where = f"{recording.card}, {recording.default_input}, stage {stage}"
    plot = Plot(f"{chapter.name}: roofline ({where})", height=4.6)
    (axes,) = plot.panels()
    shown = [*intensities, peak / bandwidth] if np.isfinite(peak) else intensities
    x = np.geomspace(min(shown) / 5, max(shown) * 3, 200)
    label = f"roof: {bandwidth:,.0f} GB/s"
    label += f", {significant(peak / 1e3)} TFLOP/s" if np.isfinite(peak) else ""
    axes.plot(x, np.minimum(bandwidth * x, peak), color=canvas.INK, label=label)
    for run, intensity in reversed(list(zip(steps, intensities, strict=True))):
        rate, roof = work / run.ms / 1e6, min(bandwidth * intensity, peak)
        index = recording.ladder.index(run.variant)
        label = f"{run.variant}: {percent(rate / roof)} of the roof"
        axes.plot([intensity] * 2, [rate, roof], color=canvas.FAINT, zorder=1)
        colour = canvas.step_colour(index)
        axes.plot(intensity, rate, canvas.marker(index), color=colour, label=label)
    canvas.log_axis(axes, "x", "intensity (necessary operations per necessary byte)")
    canvas.log_axis(axes, "y", "rate (billions of necessary operations per second)")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=9)
    return plot
