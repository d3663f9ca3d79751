"""The roofline: useful work per second against useful work per byte."""

import numpy as np

from ..book import REFERENCE_CARD, Chapter
from ..figures import percent, significant
from ..stored import MissingResultsError
from . import canvas
from .canvas import Plot, explains_problems


@explains_problems
def roofline(chapter: Chapter, stage: str | None = None, card: str = REFERENCE_CARD) -> Plot:
    """Both axes count what any method must do, so the steps climb one vertical line."""
    stage = stage or chapter.peers.stage
    recording = chapter.recording(card)
    steps = [run for run in recording.steps(stage) if run.counter("min_bytes")]
    bandwidth = recording.read_bandwidth_gbs
    if not steps or bandwidth <= 0:
        raise MissingResultsError(f"{chapter.name}/{stage} has no byte counts on the {card}")
    peak = float(recording.context.get("peak_fp32_gflops", 0)) or np.inf
    # A stage that only moves integers about is credited with one operation for each item.
    work = steps[-1].counter("min_flops") or steps[-1].counter("items")
    intensity = work / steps[-1].counter("min_bytes")
    roof = min(bandwidth * intensity, peak)

    where = f"{recording.card}, {recording.default_input}, stage {stage}"
    plot = Plot(f"{chapter.name}: roofline ({where})", height=4.6)
    (axes,) = plot.panels()
    ridge = peak / bandwidth if np.isfinite(peak) else intensity
    x = np.geomspace(min(intensity, ridge) / 8, max(intensity, ridge) * 8, 200)
    label = f"roof: {bandwidth:,.0f} GB/s"
    label += f", {significant(peak / 1e3)} TFLOP/s" if np.isfinite(peak) else ""
    axes.plot(x, np.minimum(bandwidth * x, peak), color=canvas.INK, label=label)
    rates = [work / run.ms / 1e6 for run in steps]
    axes.plot([intensity] * 2, [min(rates), roof], ":", color=canvas.GREY)
    for run, rate in reversed(list(zip(steps, rates, strict=True))):
        index = recording.ladder.index(run.variant)
        label = f"{run.variant}: {percent(rate / roof)} of the roof"
        axes.plot(
            intensity, rate, canvas.marker(index), color=canvas.step_colour(index), label=label
        )
    canvas.log_axis(axes, "x", "intensity (necessary operations per necessary byte)")
    canvas.log_axis(axes, "y", "rate (billions of necessary operations per second)")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=9)
    return plot
