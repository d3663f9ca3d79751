"""Chapter 3: voxel pooling."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict, overload

from . import pooling_operators as operators
from .backends import Backend
from .checks import whole_numbers
from .hints import Array, Float32, NumPy, SupportsDLPack, Triple

if TYPE_CHECKING:
    from typing_extensions import Unpack

DEFAULT_GRID = (128, 128, 1)


class PreparedVoxels(NamedTuple):
    """What prepare_voxels() returns. Its arrays are its own, and must not be changed."""

    voxels: SupportsDLPack
    starts: SupportsDLPack  # cell c has the points order[starts[c]:starts[c + 1]]
    order: SupportsDLPack
    grid: Triple
    keep_z: bool


class _Options(TypedDict, total=False):
    grid: Sequence[int] | None
    keep_z: bool | None
    variant: str
    backend: Backend


def prepare_voxels(
    voxels: SupportsDLPack,
    *,
    grid: Sequence[int] = DEFAULT_GRID,
    keep_z: bool = False,
    backend: Backend = "auto",
) -> PreparedVoxels:
    """Sorts the points of a fixed rig by cell, once.

    voxel_pool takes the result in place of `voxels`, `grid` and `keep_z`, and then gives the same
    bits every time.
    """
    layout = whole_numbers("grid", grid, 3, least=1), bool(keep_z)
    converted, starts, order = operators.prepare_voxels(voxels, *layout, backend)
    return PreparedVoxels(converted, starts, order, *layout)


def _unpack(voxels: Any, grid: Sequence[int] | None, keep_z: bool | None) -> tuple[Any, ...]:
    """The fields of PreparedVoxels, with None for an index that there is not."""
    extents = None if grid is None else whole_numbers("grid", grid, 3, least=1)
    if not isinstance(voxels, PreparedVoxels):
        return voxels, None, None, extents or DEFAULT_GRID, bool(keep_z)
    if extents not in (None, voxels.grid) or keep_z not in (None, voxels.keep_z):
        raise ValueError(f"the voxels were prepared for grid={voxels.grid}, keep_z={voxels.keep_z}")
    return tuple(voxels)


@overload
def voxel_pool(
    voxels: NumPy | PreparedVoxels,
    features: NumPy | None = ...,
    *,
    depth: NumPy | None = ...,
    context: NumPy | None = ...,
    **options: "Unpack[_Options]",
) -> Float32: ...
@overload
def voxel_pool(
    voxels: Array | PreparedVoxels,
    features: Array | None = ...,
    *,
    depth: Array | None = ...,
    context: Array | None = ...,
    **options: "Unpack[_Options]",
) -> Array: ...
def voxel_pool(
    voxels: Any,
    features: Any = None,
    *,
    depth: Any = None,
    context: Any = None,
    grid: Sequence[int] | None = None,
    keep_z: bool | None = None,
    variant: str = "best",
    backend: Backend = "auto",
) -> Any:
    """Sums points' features into a bird's-eye grid of (X, Y, Z) voxels: float32 [B, Y, X, C].

    `voxels` is int32 or int64 [B, ..., 3] as x, y, z, or from prepare_voxels(). A point outside the
    `grid`, (128, 128, 1) by default, is dropped. `keep_z` keeps the levels apart: [B, Z, Y, X, C].

    Give either `features` [B, ..., C], or `depth` [B, cameras, D, H, W] and `context`
    [B, cameras, H, W, C], whose product is the feature. Each is float32, float16 or bfloat16.

    `variant` is a step, or "sorted_gather", which gives the same bits every time. Tensors get that
    one under torch.use_deterministic_algorithms(True).
    """
    points = _unpack(voxels, grid, keep_z)
    return operators.voxel_pool(*points, features, depth, context, variant, backend)


@overload
def voxel_pool_backward(
    voxels: NumPy | PreparedVoxels, grad: NumPy, **options: "Unpack[_Options]"
) -> Float32: ...
@overload
def voxel_pool_backward(
    voxels: Array | PreparedVoxels, grad: Array, **options: "Unpack[_Options]"
) -> Array: ...
@overload
def voxel_pool_backward(
    voxels: NumPy | PreparedVoxels,
    grad: NumPy,
    *,
    depth: NumPy,
    context: NumPy,
    **options: "Unpack[_Options]",
) -> tuple[Float32, Float32]: ...
@overload
def voxel_pool_backward(
    voxels: Array | PreparedVoxels,
    grad: Array,
    *,
    depth: Array,
    context: Array,
    **options: "Unpack[_Options]",
) -> tuple[Array, Array]: ...
def voxel_pool_backward(
    voxels: Any,
    grad: Any,
    *,
    depth: Any = None,
    context: Any = None,
    grid: Sequence[int] | None = None,
    keep_z: bool | None = None,
    variant: str = "best",
    backend: Backend = "auto",
) -> Any:
    """From the gradient of voxel_pool's result, that of `features`, or of `depth` and `context`.

    All gradients are float32. There is one implementation, whatever `variant` names.
    """
    points = _unpack(voxels, grid, keep_z)
    both = operators.voxel_pool_backward(*points, grad, depth, context, variant, backend)
    return both[1] if depth is None else both
