"""The table of what `inspect` counted."""

from collections.abc import Callable

from ..inspection import Counts
from ..stored import ResultsError
from .markdown import DASH, table
from .request import Request, known

# A column's heading, and its cell from the counts and the number of hazards.
_COLUMNS: dict[str, tuple[str, Callable[[Counts, int], str]]] = {
    "requests": ("Global requests", lambda c, _: f"{c.requests:,}"),
    "sectors": ("Sectors", lambda c, _: f"{c.sectors:,}"),
    "sectors_per_request": ("Sectors a request", lambda c, _: f"{c.sectors_per_request:.1f}"),
    "lines_per_request": ("Cache lines a request", lambda c, _: f"{c.lines_per_request:.1f}"),
    "shared": ("Shared-memory passes", lambda c, _: f"{c.passes:,}"),
    "conflicts": ("Bank conflicts", lambda c, _: f"{c.conflicts:,}"),
    "atomics": ("Atomics", lambda c, _: f"{c.atomics:,}"),
    "lanes": ("Active lanes", lambda c, _: f"{c.active_lanes:.1f}"),
    "barriers": ("Barriers", lambda c, _: f"{c.barriers:,}"),
    "hazards": ("Hazards", lambda _, hazards: str(hazards or DASH)),
}
_USUAL_COLUMNS = ("requests", "sectors_per_request", "shared", "atomics", "lanes", "hazards")


def inspect(request: Request) -> str:
    inspection = request.chapter.inspection()
    wanted = request.text("kernel").split(",")
    columns = [
        (_COLUMNS[known("column", name, list(_COLUMNS))], None if label == name else label)
        for name, label in request.names("columns", _USUAL_COLUMNS)
    ]
    ladder = [step.name for step in request.chapter.steps if step.name in inspection.variants]
    rows = []
    sampled = False
    for variant, label in request.rows_of(ladder, inspection.variants):
        kernels = [
            kernel
            for kernel in inspection.kernels
            if kernel.variant == variant and any(text in kernel.name for text in wanted)
        ]
        if kernels:
            counts = sum((kernel.counts for kernel in kernels), Counts())
            hazards = sum(inspection.hazards.get((variant, k.name), 0) for k in kernels)
            rows.append([label, *(cell(counts, hazards) for (_, cell), _ in columns)])
            sampled |= any(kernel.sampled for kernel in kernels)
    if not rows:
        names = dict.fromkeys(kernel.name for kernel in inspection.kernels)
        raise ResultsError(f"no kernel's name has '{wanted[0]}'; there are: {', '.join(names)}")

    which = " or ".join(f"`{text}`" for text in wanted)
    caption = f"Counted by `inspect` on {inspection.input}, "
    caption += f"in kernels named with {which}" if wanted[0] else "in all kernels"
    caption += "; scaled up from a sample of the blocks." if sampled else "."
    return table(caption, ["Variant", *(label or title for (title, _), label in columns)], rows)
