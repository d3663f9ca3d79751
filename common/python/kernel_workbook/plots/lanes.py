"""Lane-to-address maps: where the 32 lanes of one warp go in one request."""

import textwrap
from collections.abc import Sequence
from itertools import pairwise

from matplotlib.axes import Axes

from ..book import Chapter
from ..inspection import SECTOR_BYTES, Access
from ..peers import AccessChoice
from ..stored import MissingResultsError
from . import canvas
from .canvas import Plot, explains_problems

_LANES = 32
_SECTORS_PER_LINE = 4
_BANKS = 32
_BANK_BYTES = 4


@explains_problems
def lanes(chapter: Chapter, choices: Sequence[AccessChoice] = ()) -> Plot:
    """The accesses that peers.json names, or else the costliest of the first and last steps."""
    inspection = chapter.inspection()
    ends = chapter.steps[:1] + chapter.steps[-1:]
    choices = choices or chapter.peers.lanes or [AccessChoice(step.name) for step in ends]
    accesses = [inspection.access(choice) for choice in choices]
    return lane_maps(accesses, f"{chapter.name}: one request of one warp ({inspection.input})")


def lane_maps(accesses: Sequence[Access], title: str) -> Plot:
    if not accesses:
        raise MissingResultsError("there is no access to draw")
    columns = 2 if len(accesses) == 4 else min(len(accesses), 3)
    plot = Plot(title, height=0.4 + 4.5 * -(-len(accesses) // columns), width=4.5 * columns)
    # One scale for all panels, so that their widths can be compared.
    width = max([8, *(len(_sectors(access)) for access in accesses if access.space == "global")])
    for axes, access in zip(plot.panels(len(accesses), columns), accesses, strict=True):
        cost = (
            _draw_sectors(axes, access, width)
            if access.space == "global"
            else _draw_banks(axes, access)
        )
        source = textwrap.shorten(access.source, 58, placeholder=" ...").replace("$", r"\$")
        what = f"{access.space} {access.operation}, {access.bytes} bytes a lane"
        axes.set_title(f"{access.variant}: {what}\n{cost}", fontsize=10, loc="left", pad=28)
        code = f"{access.place}\n{source}"
        axes.text(0, 1.015, code, transform=axes.transAxes, family="monospace", fontsize=7.5)
        axes.set(ylim=(_LANES - 0.5, -0.5), yticks=[0, 8, 16, 24, 31], ylabel="lane (0 to 31)")
        for lane, address in enumerate(access.addresses):
            if address is None:
                axes.axhspan(lane - 0.5, lane + 0.5, color="white", alpha=0.8, lw=0)
    return plot


def _active(access: Access) -> list[tuple[int, int]]:
    return [(lane, at) for lane, at in enumerate(access.addresses) if at is not None]


def _sectors(access: Access) -> list[int]:
    ends = ((at, at + access.bytes - 1) for _, at in _active(access))
    spans = (range(first // SECTOR_BYTES, last // SECTOR_BYTES + 1) for first, last in ends)
    return sorted({sector for span in spans for sector in span})


def _draw_sectors(axes: Axes, access: Access, width: int) -> str:
    """Untouched sectors are cut out; a dotted line stands where some were."""
    sectors = _sectors(access)
    for column in range(len(sectors)):
        axes.axvspan(column + 0.03, column + 0.97, color=canvas.FAINT, lw=0, zorder=0)
    for column, (before, sector) in enumerate(pairwise(sectors), start=1):
        if sector > before + 1:
            axes.axvline(column, color=canvas.GREY, linestyle=":", lw=0.8)
    for lane, at in _active(access):
        left = sectors.index(at // SECTOR_BYTES) + at % SECTOR_BYTES / SECTOR_BYTES
        axes.barh(
            lane, access.bytes / SECTOR_BYTES, 0.9, left=left, color=canvas.BLUE, ec=canvas.BLUE
        )
    axes.set_xlim(0, width)
    axes.set_xlabel("sectors touched (32 bytes each; dotted: a gap)", fontsize=10)
    used = len({at + byte for _, at in _active(access) for byte in range(access.bytes)})
    share = used / (SECTOR_BYTES * len(sectors))
    lines = _counted(len({sector // _SECTORS_PER_LINE for sector in sectors}), "cache line")
    return f"{_counted(len(sectors), 'sector')} in {lines}, {share:.0%} of the bytes used"


def _draw_banks(axes: Axes, access: Access) -> str:
    words: dict[int, set[int]] = {}
    for lane, at in _active(access):
        for word in range(at // _BANK_BYTES, (at + access.bytes - 1) // _BANK_BYTES + 1):
            words.setdefault(word % _BANKS, set()).add(word)
            axes.barh(lane, 0.9, 0.9, left=word % _BANKS + 0.05, color=canvas.ORANGE)
    axes.set(xlim=(0, _BANKS), xticks=range(0, _BANKS + 1, 4))
    axes.grid(axis="x", color=canvas.FAINT)
    axes.set_xlabel("shared-memory bank (4 bytes each)", fontsize=10)
    deepest = max(len(in_bank) for in_bank in words.values())
    return f"no sectors; at most {_counted(deepest, 'word')} in one bank"


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
