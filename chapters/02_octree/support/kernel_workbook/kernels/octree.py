"""Chapter 2: searches of point clouds. A point that is not finite is nobody's neighbour."""

from collections.abc import Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict, overload

import numpy as np

from . import octree_operators as operators
from .backends import Backend
from .checks import LARGEST_INT, whole_number
from .hints import Array, Float32, Int32, Int64, NumPy, SupportsDLPack
from .libraries import torch_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

MOST_NEIGHBOURS = 64

Lengths: TypeAlias = SupportsDLPack | Sequence[int] | None
Radius: TypeAlias = float | np.floating[Any] | SupportsDLPack


class _Options(TypedDict, total=False):
    lengths: Lengths
    query_lengths: Lengths
    backend: Backend


class _Nearest(_Options, total=False):
    approx: bool
    variant: str


class _Within(_Options, total=False):
    max_neighbours: int | None
    variant: str


def lengths_for(points: object, name: str, lengths: Any) -> Any:
    """As an array that an operator takes with those points."""
    torch = torch_of(points)
    if lengths is None or (torch_of(lengths) if torch else hasattr(lengths, "__dlpack__")):
        return lengths
    if not hasattr(lengths, "__iter__"):
        raise TypeError(f"{name} must have a number for each cloud, not be {lengths!r}")
    numbers = [whole_number(f"each of {name}", length, 0) for length in lengths]
    if torch:
        return torch.tensor(numbers, dtype=torch.int32, device="cpu")
    return np.array(numbers, np.int32)


def _clouds(points: Any, queries: Any, lengths: Lengths, query_lengths: Lengths) -> tuple[Any, ...]:
    return (
        points,
        queries,
        lengths_for(points, "lengths", lengths),
        lengths_for(points, "query_lengths", query_lengths),
    )


@overload
def nearest(
    points: NumPy, queries: NumPy, **options: "Unpack[_Nearest]"
) -> tuple[Int32, Float32]: ...
@overload
def nearest(
    points: Array, queries: Array, **options: "Unpack[_Nearest]"
) -> tuple[Array, Array]: ...
def nearest(
    points: Any,
    queries: Any,
    *,
    lengths: Lengths = None,
    query_lengths: Lengths = None,
    approx: bool = False,
    variant: str = "best",
    backend: Backend = "auto",
) -> Any:
    """For each query, the index (int32) of the nearest point and the squared distance to it.

    The clouds are float32 [N, 3] and [Q, 3], or batches [B, N, 3] and [B, Q, 3]. In a batch,
    `lengths` and `query_lengths` [B] say how many of each row count, and an index is within its
    row. Where there is no answer it is -1 and NaN. Of points that tie, any may be the answer;
    k_nearest() takes the lowest index.

    `approx` searches one leaf of the octree alone; it and `variant` are for a single cloud.
    """
    clouds = _clouds(points, queries, lengths, query_lengths)
    dist2, index = operators.nearest(*clouds, bool(approx), variant, backend)
    return index, dist2


@overload
def k_nearest(
    points: NumPy, queries: NumPy, k: int, **options: "Unpack[_Options]"
) -> tuple[Int32, Float32]: ...
@overload
def k_nearest(
    points: Array, queries: Array, k: int, **options: "Unpack[_Options]"
) -> tuple[Array, Array]: ...
def k_nearest(
    points: Any,
    queries: Any,
    k: int,
    *,
    lengths: Lengths = None,
    query_lengths: Lengths = None,
    backend: Backend = "auto",
) -> Any:
    """`index` (int32) and `dist2` of the k nearest points, as [..., Q, k]. k is from 1 to 64.

    The clouds are as for `nearest`. The order is by distance, and then by index. Where a query has
    fewer than k, the rest are -1 and infinity.
    """
    clouds = _clouds(points, queries, lengths, query_lengths)
    dist2, index = operators.k_nearest(*clouds, whole_number("k", k, 1, MOST_NEIGHBOURS), backend)
    return index, dist2


@overload
def radius_search(
    points: NumPy, queries: NumPy, radius: Radius, **options: "Unpack[_Within]"
) -> tuple[Int64, Int32]: ...
@overload
def radius_search(
    points: Array, queries: Array, radius: Radius, **options: "Unpack[_Within]"
) -> tuple[Array, Array]: ...
def radius_search(
    points: Any,
    queries: Any,
    radius: Any,
    *,
    lengths: Lengths = None,
    query_lengths: Lengths = None,
    max_neighbours: int | None = None,
    variant: str = "best",
    backend: Backend = "auto",
) -> Any:
    """All points within `radius` (a number, or float32 [..., Q]) of each query, ends included.

    The clouds are as for `nearest`. Returns `offsets` (int64 [BQ + 1]) and `index` (int32): query q
    has index[offsets[q]:offsets[q + 1]], in ascending order. `max_neighbours` keeps the nearest.

    A radius r reaches to r * (1 + 2**-21) + 2**-74, so sqrt(dist2) always finds its point. There is
    one implementation, whatever `variant` names.
    """
    if radius is None:
        raise TypeError("radius must be a number or an array, not None")
    clouds = _clouds(points, queries, lengths, query_lengths)
    most = LARGEST_INT if max_neighbours is None else max_neighbours
    is_number = isinstance(radius, Real) or (type(radius) is np.ndarray and radius.ndim == 0)
    common, each = (float(radius), None) if is_number else (0.0, radius)
    return operators.radius_search(
        *clouds, common, each, whole_number("max_neighbours", most, 1), variant, backend
    )
