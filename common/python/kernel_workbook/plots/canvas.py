"""What all plots share: colours, axes, and being shown in a notebook."""

import functools
import io
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, ParamSpec

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from ..figures import compact
from ..stored import ResultsError

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, PINK, SKY, RED = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
)
INK, GREY, FAINT = "#222222", "#8C8C8C", "#E6E6E6"
_COLOURS = (BLUE, ORANGE, GREEN, PINK, SKY, RED, INK)
_MARKERS = "os^DvP<X>*"

WIDTH = 9.0  # inches
DOTS_PER_INCH = 120

Arguments = ParamSpec("Arguments")


class Plot(Figure):
    """A figure with a title that doubles as its text alternative."""

    def __init__(self, title: str, height: float, width: float = WIDTH) -> None:
        super().__init__(figsize=(width, height), dpi=DOTS_PER_INCH, layout="constrained")
        self.title = title
        self.problem: str | None = None
        self.suptitle(textwrap.fill(title, int(width * 11)), fontsize=12, color=INK)

    def panels(self, count: int = 1, columns: int = 0, *, share_y: bool = False) -> list[Axes]:
        columns = columns or count
        made: list[Axes] = []
        for index in range(count):
            shared = made[0] if share_y and made else None
            axes = self.add_subplot(-(-count // columns), columns, index + 1, sharey=shared)
            axes.spines[["top", "right"]].set_visible(False)
            axes.set_axisbelow(True)
            axes.tick_params(labelsize=9, labelleft=shared is None)
            made.append(axes)
        return made

    def legend_below(self, axes: Axes, columns: int = 3) -> None:
        handles, labels = axes.get_legend_handles_labels()
        if handles:
            self.legend(
                handles,
                labels,
                loc="outside lower center",
                ncols=columns,
                frameon=False,
                fontsize=9,
            )

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.savefig(path, facecolor="white")

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", facecolor="white")
        return image.getvalue()

    def __repr__(self) -> str:
        return self.title


def explains_problems(draw: Callable[Arguments, Plot]) -> Callable[Arguments, Plot]:
    """Turns a ResultsError into a plot that states it, so that the rest of a notebook runs."""

    @functools.wraps(draw)
    def guarded(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Plot:
        try:
            return draw(*args, **kwargs)
        except ResultsError as error:
            plot = Plot(f"No plot: {error}", height=0.9)
            plot.problem = str(error)
            return plot

    return guarded


def colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def step_colour(step: int) -> str:
    return colour(step - 1) if step else GREY


def marker(index: int) -> str:
    """Series differ in shape as well as in colour."""
    return _MARKERS[index % len(_MARKERS)]


def log_axis(axes: Axes, which: Literal["x", "y"], label: str, suffix: str = "") -> None:
    """Call it once the data is drawn: the ticks depend on its range."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    low, high = axis.get_view_interval()
    steps = (1, 2, 5) if high / low < 40 else (1, 3) if high / low < 400 else (1,)
    axis.set_major_locator(LogLocator(subs=steps, numticks=15))
    axis.set_major_formatter(FuncFormatter(lambda value, _: compact(value) + suffix))
    axis.set_minor_formatter(NullFormatter())
    axis.set_label_text(label, fontsize=10)
    axes.grid(axis=which, color=FAINT)


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Labels rows 0, 1, ... from the top down."""
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def write_beside(axes: Axes, text: str, x: float, y: float, size: float = 9) -> None:
    label = axes.annotate(text, (x, y), (5, 0), textcoords="offset points", va="center")
    label.set(fontsize=size, color=INK, bbox={"facecolor": "white", "linewidth": 0, "pad": 1})
