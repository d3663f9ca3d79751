"""Chapter 2's searches, in trees that are built once."""

from functools import partial
from typing import TYPE_CHECKING, Any, TypedDict, overload

from . import octree
from .backends import Backend
from .hints import Array, Float32, Int32, Int64, NumPy, SupportsDLPack
from .libraries import torch_of
from .octree import Lengths, Radius
from .octree_operators import build, copy_clouds

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _Within(TypedDict, total=False):
    query_lengths: Lengths
    max_neighbours: int | None


def _has_values(array: Any) -> bool:
    torch = torch_of(array)
    if torch is None:
        return True
    is_compiling = getattr(getattr(torch, "compiler", None), "is_compiling", bool)
    if is_compiling() or torch.jit.is_tracing():
        return False
    # The tensors of torch.func have no storage, and fake ones have theirs on no device.
    return bool(torch._C._has_storage(array) and array.untyped_storage().device.type != "meta")


class Index:
    """A copy of `points` (float32 [N, 3], or [B, N, 3] with `lengths`), ready to be searched.

    The methods are the functions of the same names. Any thread may call them, on any stream. A
    gradient reaches `points` as it would through a clone. A pickle holds the points, not the trees.
    """

    def __init__(
        self, points: SupportsDLPack, *, lengths: Lengths = None, backend: Backend = "auto"
    ) -> None:
        given = octree.lengths_for(points, "lengths", lengths)
        self._points, own_lengths = copy_clouds(points, given, backend)
        self._lengths = None if lengths is None else own_lengths
        self._options: Any = {"lengths": self._lengths, "backend": backend}
        if _has_values(self._points):
            self._built = build(self._points, self._lengths, backend)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), **self._options), (self._points,)

    @overload
    def nearest(self, queries: NumPy, *, query_lengths: Lengths = ...) -> tuple[Int32, Float32]: ...
    @overload
    def nearest(self, queries: Array, *, query_lengths: Lengths = ...) -> tuple[Array, Array]: ...
    def nearest(self, queries: Any, *, query_lengths: Lengths = None) -> Any:
        return octree.nearest(self._points, queries, query_lengths=query_lengths, **self._options)

    @overload
    def k_nearest(
        self, queries: NumPy, k: int, *, query_lengths: Lengths = ...
    ) -> tuple[Int32, Float32]: ...
    @overload
    def k_nearest(
        self, queries: Array, k: int, *, query_lengths: Lengths = ...
    ) -> tuple[Array, Array]: ...
    def k_nearest(self, queries: Any, k: int, *, query_lengths: Lengths = None) -> Any:
        return octree.k_nearest(
            self._points, queries, k, query_lengths=query_lengths, **self._options
        )

    @overload
    def radius_search(
        self, queries: NumPy, radius: Radius, **options: "Unpack[_Within]"
    ) -> tuple[Int64, Int32]: ...
    @overload
    def radius_search(
        self, queries: Array, radius: Radius, **options: "Unpack[_Within]"
    ) -> tuple[Array, Array]: ...
    def radius_search(
        self,
        queries: Any,
        radius: Radius,
        *,
        query_lengths: Lengths = None,
        max_neighbours: int | None = None,
    ) -> Any:
        return octree.radius_search(
            self._points,
            queries,
            radius,
            query_lengths=query_lengths,
            max_neighbours=max_neighbours,
            **self._options,
        )
