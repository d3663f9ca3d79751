"""Finds `<!-- table: KIND CHAPTER key=value -->` ... `<!-- end -->` and fills in the table."""

import re
from collections.abc import Callable

from ..book import Book
from ..stored import ResultsError
from . import counts, grids, ladders, peers
from .request import Request

KINDS: dict[str, Callable[[Request], str]] = {
    "ladder": ladders.ladder,
    "step": ladders.step,
    "cards": ladders.cards,
    "memory": ladders.memory,
    "inspect": counts.inspect,
    "grid": grids.grid,
    "stages": grids.stages,
    "sizes": grids.sizes,
    "workloads": peers.workloads,
    "limit": peers.limit,
    "source": peers.source,
    "headline": peers.headline,
}

_START = re.compile(r"<!--\s*table:(.*)-->\s*")
_END = re.compile(r"<!--\s*end\s*-->\s*")


def render_table(book: Book, marker: str) -> str:
    kind, *words = marker.split() or [""]
    if kind not in KINDS:
        raise ResultsError(f"there is no table '{kind}'; there are: {', '.join(KINDS)}")
    request = Request(book, words)
    text = KINDS[kind](request)
    request.reject_unused_keys()
    return text


def fill_tables(book: Book, text: str) -> str:
    """A marker in a fenced code block is an example, and is left alone."""
    output = []
    fenced = False
    lines = enumerate(text.splitlines(keepends=True), start=1)
    for number, line in lines:
        output.append(line)
        fenced ^= line.lstrip().startswith("```")
        start = None if fenced else _START.fullmatch(line)
        if not start:
            continue
        end = next((x for _, x in lines if _END.fullmatch(x) or _START.fullmatch(x)), "")
        try:
            if not _END.fullmatch(end):
                raise ResultsError("this table has no <!-- end -->")
            output += ["\n", render_table(book, start[1]), "\n\n", end]
        except ResultsError as error:
            raise ResultsError(f"line {number}: {error}") from None
    return "".join(output)
