"""Chapters 1 and 2: searches of point clouds. A point that is not finite is nobody's neighbour."""

from numbers import Real
from typing import cast

from .arrays import Array, Call, Shaped, require_shape
from .backends import Backend, check_variant


def _cloud(call: Call, name: str, points: Shaped) -> object:
    exported = call.input(name, points, "float32")
    require_shape(name, points, ("N", 3))
    return exported


def mean_dist2(points: Array, *, variant: str = "best", backend: Backend = "auto") -> Array:
    """For each of `points` (float32 [N, 3]), the mean squared distance to its 3 nearest others.

    With fewer others the mean is over those there are. A point that is not finite gets NaN.
    """
    call = Call("points", points, backend)
    check_variant("knn", variant)
    cloud = _cloud(call, "points", points)
    call.native.mean_dist2(call.target, cloud, call.output("float32", points.shape[0]), variant)
    return cast(Array, call.results[0])


def nearest(
    points: Array,
    queries: Array,
    *,
    approx: bool = False,
    variant: str = "best",
    backend: Backend = "auto",
) -> tuple[Array, Array]:
    """For each query, the index (int32) of the nearest point and the squared distance to it.

    Both clouds are float32 [N, 3]. Where there is no answer it is -1 and NaN. `approx` searches
    one leaf of the octree alone.
    """
    call = Call("points", points, backend)
    check_variant("octree", variant)
    cloud, asked = _cloud(call, "points", points), _cloud(call, "queries", queries)
    index, dist2 = (call.output(dtype, queries.shape[0]) for dtype in ("int32", "float32"))
    call.native.nearest(call.target, cloud, asked, index, dist2, bool(approx), variant)
    return call.results[0], call.results[1]


def radius_search(
    points: Array,
    queries: Array,
    radius: float | Array,
    *,
    variant: str = "best",
    backend: Backend = "auto",
) -> tuple[Array, Array]:
    """All points within `radius` (a number, or float32 [Q]) of each query, ends included.

    Returns `offsets` (int64 [Q + 1]) and `index` (int32): query q has, in ascending order,
    index[offsets[q]:offsets[q + 1]]. There is one implementation, whatever `variant` names.
    """
    call = Call("points", points, backend)
    check_variant("octree", variant, warn=False)
    cloud, asked = _cloud(call, "points", points), _cloud(call, "queries", queries)
    common, each = 0.0, None
    if isinstance(radius, Real):
        common = float(radius)
    else:
        each = call.input("radius", radius, "float32")
        require_shape("radius", cast(Shaped, radius), (queries.shape[0],))
    call.native.radius_search(
        call.target,
        cloud,
        asked,
        common,
        each,
        lambda count: call.output("int64", count),
        lambda count: call.output("int32", count),
    )
    return call.results[0], call.results[1]
