"""The lesson's figures. Most follow five Gaussians on a screen of 4 x 2 tiles."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from kernel_workbook.book import Book
from kernel_workbook.drawing import LANES, Box, Colour, Drawing, request
from kernel_workbook.peers import AccessChoice

COLUMNS, ROWS = 4, 2
PATCH_WIDTH, PATCH_HEIGHT = 8, 4
NAME_WIDTH = 128
PALETTE: tuple[Colour, ...] = ("blue", "orange", "green", "pink")


class Gaussian(NamedTuple):
    """Its lengths are in tiles."""

    name: str
    colour: Colour
    depth: int
    x: float = 0
    y: float = 0
    radius_x: float = 0
    radius_y: float = 0

    def footprint(self) -> list[tuple[int, int]]:
        columns = range(math.floor(self.x - self.radius_x), math.ceil(self.x + self.radius_x))
        rows = range(math.floor(self.y - self.radius_y), math.ceil(self.y + self.radius_y))
        return [(column, row) for row in rows for column in columns]


class Pair(NamedTuple):
    tile: int
    owner: Gaussian


SCENE = (
    Gaussian("a", "blue", 5, 1.0, 1.0, 0.6, 0.55),
    Gaussian("b", "grey", 2),
    Gaussian("c", "pink", 8, 3.62, 0.68, 0.28, 0.24),
    Gaussian("d", "orange", 3, 2.45, 0.5, 0.95, 0.2),
    Gaussian("e", "green", 1, 2.1, 1.58, 0.65, 0.28),
)
COUNTS = [len(gaussian.footprint()) for gaussian in SCENE]


def pairs_of(gaussians: Sequence[Gaussian]) -> list[Pair]:
    return [Pair(y * COLUMNS + x, owner) for owner in gaussians for x, y in owner.footprint()]


def by_depth(pairs: Sequence[Pair]) -> list[Pair]:
    return sorted(pairs, key=lambda pair: pair.owner.depth)


def by_tile(pairs: Sequence[Pair]) -> list[Pair]:
    return sorted(pairs, key=lambda pair: pair.tile)


def scan(counts: Sequence[int]) -> list[int]:
    return list(accumulate(counts, initial=0))[:-1]


def array(
    drawing: Drawing,
    name: str,
    labels: Sequence[object],
    colours: Sequence[Colour | None],
    gap: float = 8,
    room: int = 0,
) -> list[Box]:
    """A named row of cells, in the width of `room` cells."""
    band = drawing.band(24 + 16 * str(labels[0]).count("\n"), gap)
    drawing.text(band.left, name, size=13)
    width = (band.width - NAME_WIDTH) * len(labels) / (room or len(labels))
    return drawing.cells(Box(band.x + NAME_WIDTH, band.y, width, band.height), labels, colours, 13)


def pair_array(drawing: Drawing, name: str, pairs: Sequence[Pair], gap: float) -> list[Box]:
    labels = [f"{tile} | {owner.depth}\n{owner.name}" for tile, owner in pairs]
    return array(drawing, name, labels, [pair.owner.colour for pair in pairs], gap)


def moves(
    drawing: Drawing, pairs: Sequence[Pair], above: Sequence[Box], name: str, moved: Sequence[Pair]
) -> list[Box]:
    below = pair_array(drawing, name, moved, gap=34)
    for pair, box in zip(pairs, above, strict=True):
        drawing.line(box.bottom, below[moved.index(pair)].top, colour=pair.owner.colour)
    return below


def grid(area: Box, columns: int, rows: int) -> dict[tuple[int, int], Box]:
    lines = enumerate(area.rows(rows))
    return {(x, y): box for y, line in lines for x, box in enumerate(line.columns(columns))}


def outline(drawing: Drawing, gaussian: Gaussian, corner: Box) -> None:
    """`corner` is the screen's first tile."""
    turns = [math.tau * step / 48 for step in range(49)]
    x, y, radius_x, radius_y = gaussian[3:]
    points = [corner.at(x + radius_x * math.cos(t), y + radius_y * math.sin(t)) for t in turns]
    drawing.line(*points, colour=gaussian.colour, width=2.5)


def draw_problem(book: Book) -> Drawing:
    drawing = Drawing(
        "Five Gaussians on a screen of eight tiles, their pairs, and the tiles' lists"
    )
    drawing.heading("The input: Gaussians on a screen of 4 × 2 tiles")
    band = drawing.band(176)
    tiles = grid(Box(band.x, band.y, 352, band.height), COLUMNS, ROWS)
    for number, tile in enumerate(tiles.values()):
        drawing.box(tile, fill="none")
        drawing.text(tile.at(0.06, 0.13), f"tile {number}", "grey", size=12)
    legend = Box(band.x + 372, band.y, 230, band.height).rows(len(SCENE))
    for gaussian, line in zip(SCENE, legend, strict=True):
        covered = ", ".join(str(pair.tile) for pair in pairs_of([gaussian]))
        where = f"in tile{'s' * (len(covered) > 1)} {covered}" if covered else "out of view"
        drawing.text(
            line.left, f"{gaussian.name}: depth {gaussian.depth}, {where}", gaussian.colour
        )
        if covered:
            outline(drawing, gaussian, tiles[0, 0])
            middle = tiles[0, 0].at(gaussian.x + 0.08, gaussian.y - 0.1 * (gaussian.name == "a"))
            drawing.text(middle, gaussian.name, gaussian.colour, anchor="middle", bold=True)

    drawing.heading("The result: a list for each tile, nearest first, and where each list starts")
    pairs = by_tile(by_depth(pairs_of(SCENE)))
    sizes = [sum(pair.tile == tile for pair in pairs) for tile in range(len(tiles) + 1)]
    names = [f"tile {tile}\n{start}" for tile, start in enumerate(scan(sizes))]
    names[-1] = f"end\n{len(pairs)}"
    offsets = array(drawing, "`offsets`", names, ["grey"] * len(sizes))
    owners = [pair.owner for pair in pairs]
    ids = array(drawing, "`ids`", [g.name for g in owners], [g.colour for g in owners], gap=30)
    for box, start in zip(offsets, scan(sizes), strict=True):
        drawing.arrow(box.bottom, ids[start].at(0, 0) if start < len(ids) else ids[-1].at(1, 0))
    return drawing


def draw_baseline(book: Book) -> Drawing:
    drawing = Drawing("The baseline counts, scans, writes its pairs, and sorts them in passes")
    colours = [gaussian.colour for gaussian in SCENE]
    drawing.heading("Count, scan and write: the stage `emit`")
    array(drawing, "Gaussians", [gaussian.name for gaussian in SCENE], colours)
    array(drawing, "1. `counts`", COUNTS, colours)
    starts = array(drawing, "2. `starts`", scan(COUNTS), colours)
    pairs = pairs_of(SCENE)
    boxes = pair_array(drawing, "3. tile | depth\n    and id", pairs, gap=30)
    for gaussian, box, start in zip(SCENE, starts, scan(COUNTS), strict=True):
        if gaussian.footprint():
            drawing.arrow(box.bottom, boxes[start].top, colour=gaussian.colour)
    drawing.heading("Sort: with keys of two digits, it takes two passes")
    boxes = pair_array(drawing, "as written", pairs, gap=8)
    boxes = moves(drawing, pairs, boxes, "4. by depth", by_depth(pairs))
    moves(drawing, by_depth(pairs), boxes, "5. by tile", by_tile(by_depth(pairs)))
    drawing.note("The last pass is stable, so each tile's pairs stay in their order of depth.")
    return drawing


def draw_offsets(book: Book) -> Drawing:
    drawing = Drawing("A Gaussian's start is its block's start plus a scan within the block")
    blocks = [[4, 0, 1, 3], [2, 0, 0, 5], [0, 1, 6, 0]]
    counts = [count for block in blocks for count in block]
    of_blocks = PALETTE[: len(blocks)]
    colours = [colour for colour, block in zip(of_blocks, blocks, strict=True) for _ in block]
    idle = [None] * len(counts)

    drawing.heading("Before: two numbers for each Gaussian go through global memory")
    array(drawing, "`counts`", counts, colours)
    array(drawing, "`starts`", scan(counts), colours)

    drawing.heading("After: two numbers for each block do")
    array(drawing, "a thread's count", counts, idle)
    totals = [sum(block) for block in blocks]
    array(drawing, "`counts`", [f"{total} in the block" for total in totals], of_blocks)
    array(drawing, "`starts`", scan(totals), of_blocks)
    array(drawing, "+ the block's scan", [at for block in blocks for at in scan(block)], idle)
    array(drawing, "= a thread's start", scan(counts), idle)
    drawing.note("Coloured cells are in global memory, and the others in registers.")
    return drawing


def draw_scan(book: Book) -> Drawing:
    drawing = Drawing("A warp scans by shuffles, and a block adds the totals of its warps")
    counts = [4, 0, 1, 3, 2, 0, 0, 5]
    drawing.heading("Within a warp, drawn with 8 lanes: three shuffles, where 32 lanes take five")
    sums = counts
    above = array(drawing, "counts", counts, ["grey"] * len(counts))
    for stride in (1, 2, 4):
        sums = [mine + (sums[at - stride] if at >= stride else 0) for at, mine in enumerate(sums)]
        done: list[Colour] = ["blue" if at < 2 * stride else "grey" for at in range(len(sums))]
        below = array(drawing, f"add from {stride} below", sums, done, gap=30)
        for source, target in zip(above, below[stride:], strict=False):
            drawing.arrow(source.bottom, target.at(0.3, 0), colour="orange")
        above = below
    array(drawing, "minus its own", scan(counts), ["green"] * len(counts))
    drawing.note("A blue lane has the sum of its own count and all those below it.")

    drawing.heading("Between the warps, drawn with 4: the last lane of each stores its sum")
    totals = [sums[-1], 7, 12, 9]
    array(drawing, "`warp_totals`", totals, ["blue"] * len(totals))
    band = drawing.band(12)
    drawing.text(band.left, "barrier", "pink", size=13)
    drawing.line((band.x + NAME_WIDTH, band.left[1]), band.right, colour="pink", dashed=True)
    added = [" + ".join(map(str, totals[:warp])) or "nothing" for warp in range(len(totals))]
    array(drawing, "each warp adds", added, ["green"] * len(totals))
    return drawing


def draw_owners(book: Book) -> Drawing:
    drawing = Drawing("Which thread writes which pair, before and after")
    pairs = pairs_of(SCENE)
    places = range(len(pairs))

    def turn(name: str, threads: Sequence[int | None]) -> None:
        labels = ["" if thread is None else thread for thread in threads]
        colours = [None if threads[at] is None else pairs[at].owner.colour for at in places]
        array(drawing, name, labels, colours, gap=4)

    def addresses() -> None:
        names = [f"{at}: {pair.owner.name}" for at, pair in enumerate(pairs)]
        array(drawing, "pair: owner", names, ["grey"] * len(pairs))

    drawing.heading("Before: a thread writes its own Gaussian's pairs")
    addresses()
    owners = [SCENE.index(pair.owner) for pair in pairs]
    starts = scan(COUNTS)
    for nth in range(max(COUNTS)):
        turn(
            f"turn {nth}",
            [who if at - starts[who] == nth else None for at, who in enumerate(owners)],
        )

    drawing.heading("After: the threads take the pairs in order")
    addresses()
    for nth in range(len(pairs) // len(SCENE)):
        turn(f"turn {nth}", [at % len(SCENE) if at // len(SCENE) == nth else None for at in places])
    drawing.note("A coloured cell holds the number of the thread that writes it.")

    wanted = 6
    drawing.heading(
        f"Whose is pair {wanted}? It is the last Gaussian's that starts at or before it"
    )
    labels = [f"{gaussian.name}: {start}" for gaussian, start in zip(SCENE, starts, strict=True)]
    found = [gaussian.colour if gaussian == pairs[wanted].owner else None for gaussian in SCENE]
    array(drawing, "`first_pairs`", labels, found)
    return drawing


def two_stores(book: Book, title: str, kernel: str, sources: dict[str, str]) -> Drawing:
    drawing = Drawing(title)
    inspection = book.chapter("tiles").inspection()
    for variant, source in sources.items():
        drawing.heading(f"`{variant}`: one warp's store to `{source}`")
        request(drawing, inspection.access(AccessChoice(variant, kernel, source)))
    return drawing


def draw_stores(book: Book) -> Drawing:
    sources = {"block_scan": "keys[next]", "block_write": "keys[start + pair]"}
    return two_stores(
        book, "A scattered store of keys, and a coalesced one", "write_pairs", sources
    )


def draw_depth_first(book: Book) -> Drawing:
    drawing = Drawing("Sorting the Gaussians by depth gives pairs that need only a sort by tile")
    nearest_first = sorted(SCENE, key=lambda gaussian: gaussian.depth)

    def gaussians(name: str, order: Sequence[Gaussian], gap: float) -> list[Box]:
        labels = [f"{gaussian.name}: depth {gaussian.depth}" for gaussian in order]
        return array(drawing, name, labels, [gaussian.colour for gaussian in order], gap)

    drawing.heading("The depth passes move 5 Gaussians, and not 10 pairs")
    given = gaussians("Gaussians", SCENE, gap=8)
    ordered = gaussians("1. by depth", nearest_first, gap=34)
    for gaussian, box in zip(SCENE, given, strict=True):
        drawing.line(box.bottom, ordered[nearest_first.index(gaussian)].top, colour=gaussian.colour)

    def tiles(name: str, pairs: Sequence[Pair]) -> list[Box]:
        labels = [f"{pair.tile}\n{pair.owner.name}" for pair in pairs]
        return array(drawing, name, labels, [pair.owner.colour for pair in pairs], gap=34)

    pairs = pairs_of(nearest_first)
    written, final = tiles("2. tile\n    and id", pairs), tiles("3. by tile", by_tile(pairs))
    for pair, box in zip(pairs, written, strict=True):
        colour = pair.owner.colour
        drawing.line(ordered[nearest_first.index(pair.owner)].bottom, box.top, colour=colour)
        drawing.line(box.bottom, final[by_tile(pairs).index(pair)].top, colour=colour)
    return drawing


def draw_ballot(book: Book) -> Drawing:
    drawing = Drawing("A ballot tells each visible Gaussian how many lower lanes are visible")
    votes = [1, 0, 1, 1, 0, 0, 1, 0]
    names = "abcdefgh"
    colours: list[Colour | None] = ["blue" if vote else None for vote in votes]
    drawing.heading("Packing the visible Gaussians, drawn with 8 lanes")
    array(drawing, "a lane's Gaussian", names, colours)
    array(drawing, "the ballot's bits", votes, colours)
    slots = [slot if vote else "" for slot, vote in zip(scan(votes), votes, strict=True)]
    above = array(drawing, "1s in lower lanes", slots, colours)
    kept = [lane for lane, vote in enumerate(votes) if vote]
    packed = [names[lane] for lane in kept]
    below = array(drawing, "the packed list", packed, ["green"] * len(kept), 30, len(votes))
    for lane, box in zip(kept, below, strict=True):
        drawing.arrow(above[lane].bottom, box.top, colour="blue")
    return drawing


def draw_patches(book: Book) -> Drawing:
    drawing = Drawing("Footprints on two patches of 8 x 4 tiles, and their bit masks")
    gaussians = [
        Gaussian("a", "blue", 1, 2.0, 1.5, 1.7, 1.3),
        Gaussian("b", "orange", 2, 8.5, 2.9, 3.2, 0.8),
        Gaussian("c", "green", 3, 14.0, 1.0, 0.8, 0.7),
    ]
    masks = [
        (patch, gaussian, bits)
        for patch in range(2)
        for gaussian in gaussians
        if (
            bits := [
                y * PATCH_WIDTH + x % PATCH_WIDTH
                for x, y in gaussian.footprint()
                if x // PATCH_WIDTH == patch
            ]
        )
    ]
    with_tiles = sum(len(gaussian.footprint()) for gaussian in gaussians)
    drawing.heading(
        f"Three Gaussians make {with_tiles} pairs with tiles, but {len(masks)} with patches"
    )
    titles, screen = drawing.band(16), drawing.band(152, gap=2)
    tiles = grid(screen, 2 * PATCH_WIDTH, PATCH_HEIGHT)
    covering = {tile: gaussian.colour for gaussian in gaussians for tile in gaussian.footprint()}
    for (x, y), tile in tiles.items():
        drawing.box(
            tile, "", covering.get((x, y), "grey"), fill="tint" if (x, y) in covering else "none"
        )
    for gaussian in gaussians:
        outline(drawing, gaussian, tiles[0, 0])
        middle = tiles[0, 0].at(math.ceil(gaussian.x), math.ceil(gaussian.y) - 0.2)
        drawing.text(middle, gaussian.name, gaussian.colour, anchor="middle", bold=True)
    for (x, y), tile in tiles.items():
        drawing.text(tile.centre, str(y * PATCH_WIDTH + x % PATCH_WIDTH), anchor="middle", size=12)
    for patch, (title, box) in enumerate(zip(titles.columns(2), screen.columns(2), strict=True)):
        drawing.text(title.centre, f"patch {patch}", anchor="middle")
        corners = [(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]
        drawing.line(*(box.at(*corner) for corner in corners), colour="ink", width=2.5)

    drawing.heading(
        "A pair's bit mask has a bit for each tile of the patch, from tile 0 to tile 31"
    )
    for patch, gaussian, bits in masks:
        colours = [gaussian.colour if bit in bits else None for bit in range(LANES)]
        name = f"{gaussian.name} in patch {patch}"
        array(drawing, name, [int(bit in bits) for bit in range(LANES)], colours, gap=4)
    return drawing


def draw_split(book: Book) -> Drawing:
    drawing = Drawing("The pieces of a patch's list are split into the lists of its tiles")
    masks = {"a": "1100", "b": "0110", "c": "0101", "d": "1000", "e": "0011", "f": "1101"}
    pieces, tiles = ["abc", "def"], range(len(PALETTE))
    drawing.heading("A patch's list, nearest first, drawn with 4 tiles and pieces of 3")
    array(drawing, "", [f"piece {nth}" for nth in range(len(pieces))], ["grey"] * len(pieces))
    array(drawing, "Gaussian", list(masks), ["grey"] * len(masks), gap=4)
    for tile in tiles:
        bits = [mask[tile] for mask in masks.values()]
        colours = [PALETTE[tile] if bit == "1" else None for bit in bits]
        array(drawing, f"covers tile {tile}", bits, colours, gap=4)

    drawing.heading("A count for each tile and piece says where that piece's ids go")
    parts = [[g for g in piece if masks[g][tile] == "1"] for tile in tiles for piece in pieces]
    of_parts = [PALETTE[tile] for tile in tiles for _ in pieces]
    counts = [len(part) for part in parts]
    names = [f"tile {tile}\npiece {nth}" for tile in tiles for nth in range(len(pieces))]
    array(drawing, "", names, [None] * len(parts))
    array(drawing, "1. `counts`", counts, of_parts, gap=4)
    starts = array(drawing, "2. `starts`", scan(counts), of_parts, gap=4)
    of_ids = [colour for colour, part in zip(of_parts, parts, strict=True) for _ in part]
    ids = array(drawing, "3. `ids`", [g for part in parts for g in part], of_ids, gap=30)
    for box, start, colour in zip(starts, scan(counts), of_parts, strict=True):
        drawing.arrow(box.bottom, ids[start].top, colour=colour)
    drawing.note("The pieces keep their order, so each tile's list is nearest first too.")
    return drawing


def draw_transpose(book: Book) -> Drawing:
    drawing = Drawing(
        "Two exchanges transpose the masks of four Gaussians into those of four tiles"
    )
    masks = [[1, 1, 0, 0], [0, 1, 1, 0], [0, 0, 0, 1], [1, 1, 1, 1]]
    size = len(masks)
    held = [[(gaussian, tile) for tile in range(size)] for gaussian in range(size)]
    drawing.heading("A row is a lane's word. Drawn with 4 lanes and 4 tiles")
    titles, area = drawing.band(38).columns(3, gap=44), drawing.band(140).columns(3, gap=44)
    captions = [
        "A lane holds a Gaussian,\nwith a bit for each tile",
        "After a swap with the lane\ntwo away",
        "After one with a neighbour,\na lane holds a tile",
    ]
    for title, square, caption, half in zip(titles, area, captions, (2, 1, 0), strict=True):
        drawing.text(title.centre, caption, anchor="middle", size=13)
        for (bit, lane), box in grid(square, size, size).items():
            gaussian, tile = held[lane][bit]
            label = f"{'abcd'[gaussian]}{tile}"
            drawing.box(
                box.grown(-2),
                label,
                PALETTE[gaussian],
                fill="solid" if masks[gaussian][tile] else "none",
            )
        if half:
            drawing.arrow(square.at(1.04, 0.5), square.at(1.21, 0.5))
        held = [
            [
                held[lane ^ half][bit ^ half] if (lane ^ bit) & half else held[lane][bit]
                for bit in range(size)
            ]
            for lane in range(size)
        ]
    drawing.note(
        "b2 is the bit that says whether Gaussian b covers tile 2; it is filled if so.\n"
        "At the end, row 1 has a, b and d filled in: that is the list of tile 1."
    )
    return drawing


def draw_gather(book: Book) -> Drawing:
    drawing = Drawing("A store for each word has few active lanes; a gathered list has many")
    words = [
        [0, 1, 0, 0, 0, 0, 1, 0],
        [0, 0, 0, 1, 0, 0, 0, 0],
        [1, 0, 0, 0, 1, 1, 0, 0],
        [0, 0, 1, 0, 0, 0, 0, 1],
    ]
    lanes = len(words[0])
    chosen = [
        [nth * lanes + bit for bit in range(lanes) if word[bit]] for nth, word in enumerate(words)
    ]
    drawing.heading("Before: one store for each of a tile's words, drawn with 8 lanes")
    for nth, word in enumerate(words):
        labels = [nth * lanes + lane if bit else "" for lane, bit in enumerate(word)]
        array(
            drawing,
            f"word {nth}: a store",
            labels,
            [PALETTE[nth] if bit else None for bit in word],
            gap=4,
        )
    drawing.heading("After: a lane for each word lists its set bits, and one store takes them all")
    counts = [len(slots) for slots in chosen]
    above = array(
        drawing,
        "a lane's word",
        [f"word {nth}: {count} set" for nth, count in enumerate(counts)],
        PALETTE,
    )
    flat = [slot for slots in chosen for slot in slots]
    colours = [PALETTE[slot // lanes] for slot in flat]
    below = array(drawing, "in shared memory", flat, colours, gap=26)
    for slot, box, colour in zip(flat, below, colours, strict=True):
        drawing.arrow(above[slot // lanes].bottom, box.top, colour=colour)
    array(drawing, "a store", flat, colours)
    drawing.note("A number is a Gaussian's place in the piece.")
    return drawing


def draw_local_sort(book: Book) -> Drawing:
    drawing = Drawing("A histogram guesses each depth's rank, and small buckets settle the rest")
    depths = [34, 12, 17, 39, 3, 14, 25, 11, 31, 19, 16, 36]
    bin_width, per_bucket = 10, 2
    sizes = [sum(depth // bin_width == nth for depth in depths) for nth in range(len(PALETTE))]

    def guess(depth: int) -> int:
        nth, into = divmod(depth, bin_width)
        return scan(sizes)[nth] + into * sizes[nth] // bin_width

    def row(name: str, order: Sequence[int], gap: float = 8) -> list[Box]:
        return array(drawing, name, order, [PALETTE[depth // bin_width] for depth in order], gap)

    drawing.heading("1. Count the depths in each bin, and scan the counts")
    ranges = [
        f"depths {nth * bin_width} to {(nth + 1) * bin_width - 1}" for nth in range(len(sizes))
    ]
    array(drawing, "bin", ranges, PALETTE)
    array(drawing, "count", sizes, PALETTE, gap=4)
    array(drawing, "first rank", scan(sizes), PALETTE, gap=4)
    drawing.heading("2. Guess each rank, as if the depths were spread evenly over their bin")
    row("a patch's depths", depths)
    above = array(drawing, "guess", [guess(depth) for depth in depths], [None] * len(depths), gap=4)
    bucketed = sorted(depths, key=lambda depth: guess(depth) // per_bucket)
    below = row("3. into buckets", bucketed, gap=44)
    for depth, box in zip(depths, above, strict=True):
        drawing.line(
            box.bottom, below[bucketed.index(depth)].top, colour=PALETTE[depth // bin_width]
        )
    buckets = [guess(depth) // per_bucket for depth in bucketed]
    for bucket in dict.fromkeys(buckets):
        boxes = [box for box, own in zip(below, buckets, strict=True) if own == bucket]
        frame = Box.around([boxes[0].at(0, -0.15), boxes[-1].at(1, 1.15)])
        corners = [(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]
        drawing.line(*(frame.at(*corner) for corner in corners), colour="ink", width=2.5)
    final = row("4. rank in a bucket", sorted(depths), gap=28)
    for depth, box in zip(bucketed, below, strict=True):
        drawing.line(box.at(0.5, 1.15), final[sorted(depths).index(depth)].top)
    drawing.note("A bucket, in a frame, takes the guesses 0 and 1, or 2 and 3, and so on.")
    return drawing


def draw_bins(book: Book) -> Drawing:
    drawing = Drawing(
        "Each block counts its pairs by patch, and reserves a run in each patch's list"
    )
    sizes = [[3, 1, 2], [2, 3, 1], [1, 2, 3]]  # by block, and then by patch
    arrivals = [[1, 0, 2], [0, 2, 1], [2, 1, 0]]  # of the blocks, at each patch's counter
    drawing.heading("Each block counts its pairs for each patch, in shared memory")
    for block, counts in enumerate(sizes):
        labels = [f"{count} in patch {patch}" for patch, count in enumerate(counts)]
        array(drawing, f"block {block}", labels, [PALETTE[block]] * len(counts), gap=4)
    drawing.heading("One `atomicAdd` for each block and patch reserves a run of the patch's list")
    for patch, blocks in enumerate(arrivals):
        owners = [block for block in blocks for _ in range(sizes[block][patch])]
        labels = [f"block {block}" for block in owners]
        array(drawing, f"patch {patch}'s list", labels, [PALETTE[block] for block in owners], gap=4)
    drawing.note("The runs lie in the order in which the blocks arrived, whatever that was.")
    return drawing


def draw_staging(book: Book) -> Drawing:
    drawing = Drawing("Pairs that wait in shared memory, patch by patch, are stored in runs")
    patches = [1, 0, 3, 2, 0, 1, 3, 2, 2, 0, 1, 3, 1, 3, 0, 2]
    order = sorted(range(len(patches)), key=patches.__getitem__)
    in_order = [patches[pair] for pair in order]

    def lanes(name: str, values: Sequence[int], gap: float = 8) -> list[Box]:
        return array(drawing, name, values, [PALETTE[patch] for patch in values], gap)

    def store(sources: Sequence[Box], values: Sequence[int], count: int) -> None:
        lists = array(
            drawing,
            "global memory",
            [f"patch {n}'s list" for n in range(len(PALETTE))],
            PALETTE,
            gap=30,
        )
        for lane, patch in enumerate(values[:count]):
            target = lists[patch].at(0.3 + 0.12 * values[:lane].count(patch), 0)
            drawing.line(sources[lane].bottom, target, colour=PALETTE[patch], width=1.5)
        drawing.note(f"The first store of 8 lanes goes to {len(set(values[:count]))} lists.")

    drawing.heading("Before: a lane stores each pair as it comes. A number is a pair's patch")
    store(lanes("as they come", patches), patches, count=8)
    drawing.heading("After: the block first lays its runs end to end in shared memory")
    above, staged = lanes("as they come", patches), lanes("shared memory", in_order, gap=30)
    for pair, box in zip(order, staged, strict=True):
        drawing.line(above[pair].bottom, box.top, colour=PALETTE[patches[pair]], width=0.7)
    store(staged, in_order, count=8)
    return drawing


def draw_waiting(book: Book) -> Drawing:
    drawing = Drawing("The card idles while the host reads a number, unless work is queued first")

    def timeline(spans: Sequence[tuple[str, int]]) -> dict[str, Box]:
        band = drawing.band(28)
        drawing.text(band.left, "card", size=13)
        edges = [60 + 5.4 * end for end in accumulate((length for _, length in spans), initial=0)]
        boxes = {}
        for (label, _), (start, end) in zip(spans, pairwise(edges), strict=True):
            boxes[label] = Box(band.x + start, band.y, end - start - 2, band.height)
            if label == "idle":
                drawing.box(boxes[label], label, fill="none", dashed=True, size=13)
            else:
                drawing.box(boxes[label], label, "blue", size=13)
        return boxes

    def reads(kernels: dict[str, Box], launches: dict[str, str]) -> None:
        band = drawing.band(28, gap=22)
        drawing.text(band.left, "host", size=13)
        for kernel, launched in launches.items():
            end = kernels[kernel].at(1, 1)
            box = drawing.box(Box(end[0] + 6, band.y, 54, band.height), "reads", "orange", size=13)
            drawing.arrow(end, box.at(0, 0), colour="orange")
            if launched:
                drawing.arrow(box.at(1, 0), kernels[launched].at(0, 1), colour="orange")

    count, fill, sort, split, idle = (
        ("count", 19),
        ("bin", 19),
        ("sort", 19),
        ("split", 19),
        ("idle", 12),
    )
    drawing.heading("Before: the host reads an answer, and then launches")
    reads(timeline([count, idle, fill, sort, idle, split]), {"count": "bin", "sort": "split"})
    drawing.heading("After: it launches on a guess, and reads while that kernel runs")
    reads(timeline([count, fill, sort, split]), {"count": "sort", "sort": ""})
    drawing.note("Time runs to the right. The lengths are a sketch.", "grey")
    return drawing


def draw_sample_sort(book: Book) -> Drawing:
    drawing = Drawing("Buckets cut at equal steps of depth, and at the keys of a sample")
    depths = (5, 5, 1, 5, 5, 9, 5, 5, 5, 5, 4, 5)
    keys = [(depth, chr(ord("a") + id)) for id, depth in enumerate(depths)]
    sample = sorted(keys[::4])
    splitters = sample[1:]

    def row(shown: Sequence[tuple[int, str]], colours: Sequence[Colour | None]) -> None:
        drawing.cells(drawing.band(28), [f"{depth}{id}" for depth, id in shown], colours, size=13)

    drawing.heading("A list's keys, each a depth and an id. Every fourth is in the sample")
    row(keys, ["pink" if key in sample else "grey" for key in keys])
    drawing.heading("Step 8 cuts by depth: one bucket gets nearly all")
    row(sorted(keys), [PALETTE[(depth - 1) // 3] for depth, _ in sorted(keys)])
    names = " and ".join(f"{depth}{id}" for depth, id in splitters)
    drawing.heading(f"A sample sort cuts before the splitters {names}, in the midst of the ties")
    row(sorted(keys), [PALETTE[sum(s <= key for s in splitters)] for key in sorted(keys)])
    return drawing
