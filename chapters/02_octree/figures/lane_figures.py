"""How lanes pass values to each other. A warp has 8 lanes here, except in recorded requests."""

import struct
from collections.abc import Sequence

from kernel_workbook.book import Book
from kernel_workbook.drawing import Box, Colour, Drawing, Fill, request
from kernel_workbook.peers import AccessChoice

LANES = 8
STRIDES = (4, 2, 1)
CANDIDATES = (7, 5, 9, 6, 4, 8, 1, 3)  # each lane's squared distance
NAME_WIDTH = 96

Colours = Sequence[Colour | None]
# What happens, from when to when as shares of the row, and in which colour. None is waiting.
Span = tuple[str, float, float, Colour | None]


def named_row(drawing: Drawing, name: str, gap: float = 6, width: float = NAME_WIDTH) -> Box:
    band = drawing.band(26, gap)
    drawing.text(band.left, name, size=13)
    return Box(band.x + width, band.y, band.width - width, band.height)


def only(lane: int, colour: Colour, others: Colour | None = None) -> Colours:
    return [colour if other == lane else others for other in range(LANES)]


def draw_turn(book: Book) -> Drawing:
    drawing = Drawing("One turn: a broadcast from the owner, a scan of its leaf, and a reduction")
    owner = 5
    leaf = [7, 11, 18, 6, 4, 19, 15, 17, 13, 5, 14, 20, 16, 8, 1, 3, 12, 10, 9]
    found = [min(leaf[lane::LANES]) for lane in range(LANES)]

    drawing.heading(f"1. Broadcast: it is the turn of lane {owner}")
    names = [f"lane {lane}" for lane in range(LANES)]
    lanes = drawing.cells(named_row(drawing, ""), names, only(owner, "orange", "blue"))
    copies = named_row(drawing, "all now hold", 30)
    for copy in drawing.cells(copies, [f"query {owner}"] * LANES, ["orange"] * LANES):
        drawing.line(lanes[owner].bottom, copy.top, colour="orange")

    drawing.heading(
        f"2. Scan: the distances from query {owner} to the {len(leaf)} points of its leaf"
    )
    for first in range(0, len(leaf), LANES):
        part = leaf[first : first + LANES]
        row = named_row(drawing, f"points {first}–{first + len(part) - 1}", 4)
        colours: Colours = ["green" if distance in found else "grey" for distance in part]
        idle = LANES - len(part)
        drawing.cells(row, [*part, *[""] * idle], [*colours, *[None] * idle])

    drawing.heading("3. Reduce: the least of the lanes' candidates goes to the owner")
    mine = drawing.cells(named_row(drawing, "`mine`"), found, ["green"] * LANES)
    result = named_row(drawing, "`found`", 30).columns(LANES, gap=2)[owner]
    drawing.box(result, str(min(found)), "orange", size=12)
    for box in mine:
        drawing.line(box.bottom, result.top, colour="green")
    return drawing


def timeline(drawing: Drawing, title: str, owner: Sequence[Span], others: Sequence[Span]) -> Box:
    drawing.heading(title)
    for name, spans in (("the owner", owner), ("other lanes", others)):
        row = named_row(drawing, name)
        for label, start, end, colour in spans:
            box = Box(row.at(start, 0)[0], row.y, (end - start) * row.width - 2, row.height)
            fill: Fill = "tint" if colour else "none"
            drawing.box(box, label, colour or "grey", fill=fill, dashed=not colour, size=13)
    return row


def time_axis(drawing: Drawing) -> None:
    row = named_row(drawing, "time", 0)
    drawing.arrow(row.left, row.right, colour="grey")


def draw_race(book: Book) -> Drawing:
    drawing = Drawing("Lanes that skip the branch may read the query before its owner writes it")
    read: Span = ("read the new query", 0.33, 0.66, "green")
    timeline(
        drawing,
        "What the code assumes: the lanes meet again after the `if`",
        [("write the query", 0, 0.33, "blue"), read],
        [("switched off", 0, 0.33, None), read],
    )
    timeline(
        drawing,
        "What is allowed too: the lanes that skip the `if` go first",
        [("write the query", 0.33, 0.66, "blue"), ("read the new query", 0.66, 1, "green")],
        [("read the old query", 0, 0.33, "orange")],
    )
    time_axis(drawing)
    return drawing


def draw_syncwarp(book: Book) -> Drawing:
    drawing = Drawing("With a barrier, lanes that go first wait until the owner has written")
    read: Span = ("read the new query", 0.67, 1, "green")
    row = timeline(
        drawing,
        "The same unlucky order, with `__syncwarp()` after the `if`",
        [("write the query", 0.33, 0.66, "blue"), read],
        [("wait at the barrier", 0, 0.66, None), read],
    )
    drawing.line(row.at(0.663, -1.4), row.at(0.663, 1.2), colour="ink", width=3)
    time_axis(drawing)
    return drawing


def two_reductions(drawing: Drawing, *titles: str) -> list[list[Box]]:
    """For each title, a row for the start and one for each round."""
    names = ["titles", "at first", *(f"stride {stride}" for stride in STRIDES)]
    rows = [
        named_row(drawing, name if number else "", (10, 4, 38)[min(number, 2)], 60).columns(2, 28)
        for number, name in enumerate(names)
    ]
    for box, title in zip(rows[0], titles, strict=True):
        drawing.text(box.left, title, bold=True)
    return [[row[side] for row in rows[1:]] for side in (0, 1)]


def reduce(drawing: Drawing, rows: Sequence[Box], working: Sequence[int], colour: Colour) -> int:
    """In each round, so many lanes take the lesser of their value and their partner's."""
    values = list(CANDIDATES)
    above = drawing.cells(rows[0], values, [colour] * LANES)
    for row, stride, count in zip(rows[1:], STRIDES, working, strict=True):
        values[:count] = [min(values[lane], values[lane ^ stride]) for lane in range(count)]
        below = drawing.cells(row, values, [colour] * count + [None] * (LANES - count))
        for lane in range(count):
            for source in (lane, lane ^ stride):
                drawing.line(above[source].bottom, below[lane].top, colour=colour)
        above = below
    return values[0]


def draw_reduction_race(book: Book) -> Drawing:
    drawing = Drawing("A reduction in shared memory loses its minimum if lane 0 runs ahead")
    lockstep, ahead = two_reductions(drawing, "In lockstep", "Lane 0 runs ahead of the others")
    right, wrong = (
        reduce(drawing, lockstep, STRIDES, "pink"),
        reduce(drawing, ahead, (1, 1, 1), "pink"),
    )
    drawing.text(lockstep[-1].at(0, 1.7), f"Slot 0 ends with {right}, which is right.", "green")
    drawing.text(ahead[-1].at(0, 1.7), f"Slot 0 ends with {wrong}, which is wrong.", "orange")
    drawing.note(
        "Each row is the array `shared.dist2` after a round. Slot 0 is on the left.", "grey"
    )
    return drawing


def draw_reductions(book: Book) -> Drawing:
    drawing = Drawing("A reduction through shared memory with barriers, and one by shuffles")
    shared, shuffled = two_reductions(drawing, "Slots of shared memory", "Registers of the lanes")
    reduce(drawing, shared, STRIDES, "pink")
    reduce(drawing, shuffled, [LANES] * len(STRIDES), "blue")
    for row in shared:
        drawing.line(row.at(0, 1.2), row.at(1, 1.2), colour="ink", width=2.5)
    drawing.text(
        shared[-1].at(0, 2.3), "A round: loads, a branch, stores\nand a barrier (the thick line)."
    )
    drawing.text(
        shuffled[-1].at(0, 2.3), "A round: a shuffle for the distance,\nand one for its index."
    )
    return drawing


def draw_ballot(book: Book) -> Drawing:
    drawing = Drawing(
        "One instruction finds the least distance, a ballot its lane, a shuffle its index"
    )
    bits = [struct.pack(">f", distance).hex()[:4] for distance in CANDIDATES]
    indices = [310 + 17 * lane for lane in range(LANES)]
    winner = bits.index(min(bits))
    everywhere: Colours = ["green"] * LANES
    rows: dict[str, tuple[Sequence[object], Colours]] = {
        "`mine.index`": (indices, only(winner, "orange", "blue")),
        "`mine.dist2`": ([f"{value:.1f}" for value in CANDIDATES], only(winner, "orange", "blue")),
        "its bits, in hexadecimal": ([f"{b}…" for b in bits], only(winner, "orange", "blue")),
        "1. `warp_min(bits)`": ([f"{min(bits)}…"] * LANES, everywhere),
        "2. ballot of `bits == least`": (
            [int(b == min(bits)) for b in bits],
            only(winner, "orange"),
        ),
        f"3. shuffle from lane {winner}": ([indices[winner]] * LANES, everywhere),
    }
    for lane, box in enumerate(named_row(drawing, "", width=176).columns(LANES)):
        drawing.text(box.centre, f"lane {lane}", "grey", anchor="middle", size=12)
    for name, (labels, colours) in rows.items():
        drawing.cells(
            named_row(drawing, name, 14 if name[0].isdigit() else 3, 176), labels, colours
        )
    return drawing


def draw_loads(book: Book) -> Drawing:
    drawing = Drawing("The load of a leaf's points: spread over the lanes, and as a broadcast")
    inspection = book.chapter("octree").inspection()
    titles = {
        "sorted_queries": "In a turn, each lane loads another point",
        "walk_together": "Walking together, all lanes load the same point",
    }
    for variant, title in titles.items():
        drawing.heading(title)
        request(drawing, inspection.access(AccessChoice(variant, "search", "cloud.points[place]")))
    return drawing


def draw_warp_each(book: Book) -> Drawing:
    drawing = Drawing("Eight queries that lie far apart: in one warp, and with a warp for each")
    colours: tuple[Colour, ...] = ("blue", "orange", "green", "pink")
    walks: list[tuple[str, Colour]] = [(f"walk {n}", colours[n % 4]) for n in range(LANES)]

    def timeline(name: str, work: Sequence[tuple[str, Colour]]) -> None:
        slots = named_row(drawing, name, 4).columns(LANES + 1, gap=2)
        for slot, (label, colour) in zip(slots, work, strict=False):
            drawing.box(slot, label, colour, size=12)

    drawing.heading("Together: the walks share no leaf, and so follow one another")
    timeline("warp 0", [("sort", "grey"), *walks])
    drawing.box(named_row(drawing, "other warps", 4), "idle", fill="none", dashed=True, size=12)
    drawing.heading("A warp each: the walks run side by side")
    for warp in (0, 1, 2, LANES - 1):
        if warp == LANES - 1:
            drawing.note("...", "grey")
        timeline(f"warp {warp}", [walks[warp]])
    time_axis(drawing)
    return drawing
