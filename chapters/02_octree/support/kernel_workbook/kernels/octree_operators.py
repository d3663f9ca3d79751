"""The operators behind octree.py and octree_index.py, and the gradient of a squared distance."""

import math
from dataclasses import dataclass
from typing import Protocol, TypeAlias
from weakref import WeakValueDictionary

import numpy as np

from .backends import Backend, check_variant
from .call import Call
from .checks import require_dtype, require_shape
from .hints import Allocate, Exported, Shaped, Target, Tensor
from .libraries import HOST, adopt, library_of
from .operators import Gradients, operator

_Clouds: TypeAlias = tuple[Exported, Exported]  # the points and their lengths


class _Native(Protocol):
    def build_trees(self, target: Target, clouds: _Clouds, /) -> object: ...
    def copy_clouds(
        self, target: Target, clouds: _Clouds, points: Exported, lengths: Exported, /
    ) -> None: ...
    def nearest(
        self,
        target: Target,
        trees: object,
        clouds: _Clouds,
        queries: _Clouds,
        index: Exported,
        dist2: Exported,
        approx: bool,
        variant: str,
        /,
    ) -> None: ...
    def k_nearest(
        self,
        target: Target,
        trees: object,
        clouds: _Clouds,
        queries: _Clouds,
        k: int,
        index: Exported,
        dist2: Exported,
        /,
    ) -> None: ...
    def radius_search(
        self,
        target: Target,
        trees: object,
        clouds: _Clouds,
        queries: _Clouds,
        radius: float,
        radii: Exported,
        max_neighbours: int,
        offsets: Exported,
        index: Allocate,
        /,
    ) -> None: ...


@dataclass
class Built:
    points: Shaped  # while they stay where they were, no other array gets their address
    trees: object


# A traced graph can pass nothing but tensors, so an Index's trees are found by the address of its
# private copy of the points. A graph that has moved the copy gets the same answers from new trees.
_built: WeakValueDictionary[tuple[int, int], Built] = WeakValueDictionary()


def _place(call: Call[_Native], points: Shaped) -> tuple[int, int]:
    return call.device, library_of("points", points).address(points)


def build(points: Shaped, lengths: Shaped | None, backend: Backend) -> Built | None:
    """For as long as the result lives, the searches of these very points use its trees."""
    points, lengths = adopt("points", points), adopt("lengths", lengths)
    call: Call[_Native] = Call("points", points, backend)
    if 0 in points.shape or call.is_captured():
        return None
    trees = call.native.build_trees(call.target, _points(call, points, lengths))
    built = _built[_place(call, points)] = Built(points, trees)
    return built


def _trees_of(call: Call[_Native], points: Shaped) -> object:
    if call.is_fake or not _built:
        return None
    place = _place(call, points)
    built = _built.get(place)
    # Module.to() can give a tensor other memory, and its old address then goes to any array.
    return built.trees if built and _place(call, built.points) == place else None


def _lengths(call: Call[_Native], name: str, lengths: Shaped | None, clouds: Shaped) -> Exported:
    if lengths is None:
        return None
    if len(clouds.shape) != 3:
        raise ValueError(f"{name} needs a batch of clouds, [B, N, 3], not {list(clouds.shape)}")
    on_host = call.host_values(name, lengths)
    require_dtype(name, lengths, ("int32", "int64"))
    require_shape(name, lengths, clouds.shape[:1])
    if on_host is None:
        return call.input(name, lengths, "int32", "int64")  # clamped: to check would be to wait
    if wrong := [length for length in on_host if not 0 <= length <= clouds.shape[1]]:
        raise ValueError(f"each of {name} must be from 0 to {clouds.shape[1]}, not {wrong[0]}")
    if call.device != HOST and call.is_captured():
        raise ValueError(f"in a CUDA graph, {name} must be on the card")
    return np.array(on_host, np.int32)


def _points(call: Call[_Native], points: Shaped, lengths: Shaped | None) -> _Clouds:
    exported = call.points("points", points)
    require_shape("points", points, ("N", 3), ("B", "N", 3))
    return exported, _lengths(call, "lengths", lengths, points)


def _search(
    call: Call[_Native],
    points: Shaped,
    queries: Shaped,
    lengths: Shaped | None,
    query_lengths: Shaped | None,
) -> tuple[Target, object, _Clouds, _Clouds]:
    """The arguments that all three compiled searches begin with."""
    clouds, exported = _points(call, points, lengths), call.points("queries", queries)
    require_shape("queries", queries, (*points.shape[:-2], "Q", 3))
    asked = exported, _lengths(call, "query_lengths", query_lengths, queries)
    return call.target, _trees_of(call, points), clouds, asked


def distance_gradients(
    grad_dist2: Tensor, points: Tensor, queries: Tensor, index: Tensor, wanted: set[str]
) -> Gradients:
    """Of |query - point|^2, whose derivative by the query is 2 (query - point)."""
    if index.dim() < queries.dim():  # one neighbour, with no axis for it
        grad_dist2, index = grad_dist2[..., None], index[..., None]
    # A row in front of the points takes the index -1. Padding may hold NaN, so it is selected away
    # before any product.
    rows = (index.flatten(-2).long() + 1)[..., None].expand(*index.shape[:-2], -1, 3)
    zeros = points.new_zeros(*points.shape[:-2], points.shape[-2] + 1, 3)
    neighbours = zeros.slice_scatter(points, -2, 1).gather(-2, rows).view(*index.shape, 3)
    found = (index >= 0)[..., None]
    apart = (queries[..., None, :] - neighbours).masked_fill(~found, 0)
    pulls = 2 * apart * grad_dist2[..., None].masked_fill(~found, 0)
    gradients = {"queries": pulls.sum(-2)}
    if "points" in wanted:
        gradients["points"] = zeros.scatter_add(-2, rows, -pulls.reshape(rows.shape))[..., 1:, :]
    return gradients


# The distances are first, as in topk(): opcheck fails if integers precede a result with a gradient.
@operator("dist2", "index", gradients=distance_gradients, widens=True)
def nearest(
    call: Call[_Native],
    points: Shaped,
    queries: Shaped,
    lengths: Shaped | None,
    query_lengths: Shaped | None,
    approx: bool,
    variant: str,
) -> None:
    call.check_variant("octree", variant)
    search = _search(call, points, queries, lengths, query_lengths)
    if len(points.shape) == 3 and (approx or variant != "best"):
        raise ValueError("approx and variant are for a single cloud, not for a batch")
    each = queries.shape[:-1]
    dist2, index = call.output("float32", *each), call.output("int32", *each)
    call.native.nearest(*search, index, dist2, approx, variant)


@operator("dist2", "index", gradients=distance_gradients, widens=True)
def k_nearest(
    call: Call[_Native],
    points: Shaped,
    queries: Shaped,
    lengths: Shaped | None,
    query_lengths: Shaped | None,
    k: int,
) -> None:
    search = _search(call, points, queries, lengths, query_lengths)
    each = queries.shape[:-1]
    dist2, index = call.output("float32", *each, k), call.output("int32", *each, k)
    call.native.k_nearest(*search, k, index, dist2)


@operator("offsets", "index", waits=True, widens=True)
def radius_search(
    call: Call[_Native],
    points: Shaped,
    queries: Shaped,
    lengths: Shaped | None,
    query_lengths: Shaped | None,
    radius: float,
    radii: Shaped | None,
    max_neighbours: int,
    variant: str,
) -> None:
    check_variant("octree", variant, warn=False)
    search = _search(call, points, queries, lengths, query_lengths)
    each = None
    if radii is not None:
        library_of("radius", radii)  # says so if it is no array
        require_shape("radius", radii, (), queries.shape[:-1])
        on_host = None if radii.shape else call.host_values("radius", radii)
        if on_host is not None:
            radius = float(on_host)
        elif not call.is_fake:  # which cannot tell if it is on the host
            each = call.input("radius", radii, "float32")
    offsets = call.output("int64", math.prod(queries.shape[:-1]) + 1)
    index = call.counted_output("int32")
    call.native.radius_search(*search, radius, each, max_neighbours, offsets, index)


@operator(
    "own_points",
    "own_lengths",
    gradients=lambda grad_own_points: {"points": grad_own_points},
    widens=True,
)
def copy_clouds(call: Call[_Native], points: Shaped, lengths: Shaped | None) -> None:
    clouds = _points(call, points, lengths)
    own_points = call.output("float32", *points.shape)
    own_lengths = call.output("int32", 0 if lengths is None else points.shape[0])
    call.native.copy_clouds(call.target, clouds, own_points, own_lengths)
