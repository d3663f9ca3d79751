"""Pictures of the chapters' inputs."""

import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.collections import EllipseCollection
from matplotlib.colors import LogNorm
from numpy.typing import NDArray

from ..book import Chapter
from ..stored import MissingResultsError, ResultsError
from . import canvas
from .canvas import Plot

Array = NDArray[Any]


def builtin_input(chapter: Chapter, size: int | None = None) -> dict[str, Array]:
    """The arrays of the chapter's built-in input, as its program generates them."""
    if not chapter.program.exists():
        raise MissingResultsError(f"{chapter.program} is not built: run ./kwb build")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary) / "input"
        command = [str(chapter.program), "input", "-o", str(folder)]
        command += [] if size is None else ["--size", str(size)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            raise ResultsError(f"{chapter.program.name} input failed: {done.stderr.strip()}")
        return {path.stem: np.load(path) for path in sorted(folder.glob("*.npy"))}


def cloud(points: Array, queries: Array | None = None) -> Plot:
    """A point cloud [N,3] from above and from the side, without its farthest outliers."""
    points = points[np.isfinite(points).all(axis=1)]
    title = f"{len(points):,} points" + ("" if queries is None else f", {len(queries):,} queries")
    plot = Plot(f"The input: {title}", height=4.3)
    if not len(points):
        return plot
    low, high = np.percentile(points, [0.5, 99.5], axis=0)
    margin = np.maximum((high - low) * 0.08, 1e-6)
    low, high = low - margin, high + margin
    views = (("from above", 1), ("from the side", 2))
    for axes, (view, up) in zip(plot.panels(2), views, strict=True):
        axes.plot(points[:, 0], points[:, up], ".", ms=0.6, mew=0, color=canvas.BLUE, alpha=0.6)
        if queries is not None:
            some = queries[:: max(1, len(queries) // 400)]
            label = "a sample of the queries"
            axes.plot(some[:, 0], some[:, up], "x", ms=3, color=canvas.RED, label=label)
        axes.set(xlim=(low[0], high[0]), ylim=(low[up], high[up]), aspect="equal", title=view)
        axes.set(xlabel="x (the cloud's units)", ylabel=f"{'xyz'[up]} (the cloud's units)")
    plot.legend_below(plot.axes[0])
    return plot


def birds_eye(voxels: Array, grid: tuple[int, int, int] = (128, 128, 1)) -> Plot:
    """How many frustum points of the first sample [B,...,3] fall in each cell of the grid."""
    points = voxels[0].reshape(-1, 3)
    inside = points[((points >= 0) & (points < grid)).all(axis=1)]
    counts = np.zeros((grid[1], grid[0]))
    np.add.at(counts, (inside[:, 1], inside[:, 0]), 1)
    share = len(inside) / max(len(points), 1)
    plot = Plot(
        f"The input: {len(points):,} frustum points, {share:.0%} of them in the grid", 5, 6.6
    )
    (axes,) = plot.panels()
    norm = LogNorm(1, max(counts.max(), 2))
    image = axes.imshow(counts, origin="lower", norm=norm, cmap="viridis")
    axes.set(xlabel="x (voxels)", ylabel="y (voxels)")
    plot.colorbar(image, ax=axes, label="points that add to one cell")
    return plot


def splats(
    means2d: Array, radii: Array, image: tuple[int, int] = (1920, 1080), tile: int = 16
) -> Plot:
    """Some of the first camera's Gaussians on the screen, and how many tiles each one covers."""
    radii = radii if radii.shape == means2d.shape else np.stack([radii, radii], axis=-1)
    means, radii = (array[0] if array.ndim == 3 else array for array in (means2d, radii))
    visible = (radii > 0).all(axis=1) & np.isfinite(means).all(axis=1)
    means, radii = means[visible], radii[visible]
    tiles = np.ceil(np.divide(image, tile))
    first = np.clip(np.floor((means - radii) / tile), 0, tiles)
    covered = (np.clip(np.ceil((means + radii) / tile), 0, tiles) - first).prod(axis=1)

    title = f"The input: {visible.size:,} Gaussians make {int(covered.sum()):,} pairs with tiles"
    plot = Plot(title, height=3.4)
    screen, sizes = plot.panels(2)
    some = slice(None, None, max(1, len(means) // 6000))
    widths, heights = 2 * radii[some].T
    ellipses = EllipseCollection(widths, heights, 0, units="xy", offsets=means[some], alpha=0.25)
    ellipses.set(offset_transform=screen.transData, facecolor=canvas.BLUE, linewidth=0)
    screen.add_collection(ellipses)
    screen.set(xlim=(0, image[0]), ylim=(image[1], 0), aspect="equal", title="a sample")
    screen.set(xlabel="x (pixels)", ylabel="y (pixels)")
    edges = 2 ** np.arange(np.log2(covered.max(initial=1)) + 2)
    sizes.stairs(np.histogram(covered, edges)[0], edges, fill=True, color=canvas.BLUE)
    sizes.set_title("the work is uneven")
    canvas.log_axis(sizes, "x", "tiles covered")
    canvas.log_axis(sizes, "y", "Gaussians")
    return plot


def tile_load(offsets: Array, image: tuple[int, int] = (1920, 1080), tile: int = 16) -> Plot:
    """The length of each tile's list on the first camera's screen, from the result's offsets."""
    columns, rows = (-(-pixels // tile) for pixels in image)
    load = np.diff(offsets[: rows * columns + 1]).reshape(rows, columns)
    plot = Plot(f"The load of each tile: {load.mean():.1f} on average, {load.max():,} at most", 4.6)
    (axes,) = plot.panels()
    picture = axes.imshow(load, cmap="viridis", interpolation="nearest")
    axes.set(xlabel="x (tiles)", ylabel="y (tiles)")
    plot.colorbar(picture, ax=axes, label="Gaussians in the tile's list")
    return plot


def charges(charge_map: Array) -> Plot:
    """A map [time, rows, pads] in sixteenths of an ADC count: its busiest row, and occupancy."""
    occupancy = (charge_map > 0).mean(axis=0)
    row = int(occupancy.sum(axis=1).argmax())
    shape = "{:,} time bins of {} rows by {} pads".format(*charge_map.shape)
    plot = Plot(f"The input: {shape}, {occupancy.mean():.1%} of the cells charged", height=4.3)
    one_row, pads = plot.panels(2)
    adc = charge_map[:250, row] / 16
    norm = LogNorm(1, max(adc.max(), 2))
    image = one_row.imshow(adc, origin="lower", aspect="auto", norm=norm, interpolation="nearest")
    one_row.set(xlabel="pad", ylabel="time (bins)", title=f"row {row}")
    plot.colorbar(image, ax=one_row, label="charge (ADC counts)")
    image = pads.imshow(100 * occupancy, origin="lower", aspect="auto", interpolation="nearest")
    pads.set(xlabel="pad", ylabel="row", title="noisy pads stand out")
    plot.colorbar(image, ax=pads, label="time bins with charge (%)")
    return plot
