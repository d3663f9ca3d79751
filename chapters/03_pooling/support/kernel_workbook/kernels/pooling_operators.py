"""The operators behind pooling.py. Each begins with the fields of PreparedVoxels."""

import math
from typing import Protocol, TypeAlias

from .backends import Backend
from .call import Call
from .checks import LARGEST_INT, require_shape
from .hints import Exported, Shaped, Target, Tensor, Triple
from .operators import Gradients, operator

_FLOATS = ("float32", "float16", "bfloat16")
_Voxels: TypeAlias = tuple[Exported, Triple, bool]  # with the grid and keep_z


class _Native(Protocol):
    def prepare_voxels(
        self,
        target: Target,
        voxels: _Voxels,
        converted: Exported,
        starts: Exported,
        order: Exported,
        /,
    ) -> None: ...
    def voxel_pool(
        self,
        target: Target,
        voxels: _Voxels,
        starts: Exported,
        order: Exported,
        depth: Exported,
        values: Exported,
        pooled: Exported,
        variant: str,
        /,
    ) -> None: ...
    def voxel_pool_backward(
        self,
        target: Target,
        voxels: _Voxels,
        depth: Exported,
        context: Exported,
        grad: Exported,
        grad_depth: Exported,
        grad_values: Exported,
        /,
    ) -> None: ...


def _voxels(
    call: Call[_Native], voxels: Shaped, grid: Triple, keep_z: bool, is_prepared: bool
) -> tuple[_Voxels, tuple[int, ...]]:
    """Also returns the shape of the cells."""
    exported = call.input("voxels", voxels, "int32", "int64")
    if len(voxels.shape) < 2 or voxels.shape[-1] != 3:
        raise ValueError(f"voxels must have shape [B, ..., 3], not {list(voxels.shape)}")
    x, y, z = grid
    cells = (voxels.shape[0], z, y, x) if keep_z else (voxels.shape[0], y, x)
    if not call.is_fake and math.prod(cells) >= LARGEST_INT:  # before the result is allocated
        raise ValueError(f"too many cells: {list(cells)}")
    if is_prepared and keep_z:  # their levels lie end to end along y already
        return (exported, (x, y * z, 1), False), cells
    return (exported, grid, keep_z), cells


def _factors(
    call: Call[_Native], depth: Shaped | None, context: Shaped | None
) -> tuple[Exported, Exported]:
    if depth is None or context is None:
        raise TypeError("depth and context go together")
    exported = call.input("depth", depth, *_FLOATS), call.input("context", context, *_FLOATS)
    require_shape("context", context, ("B", "cameras", "H", "W", "C"))
    return exported


@operator("converted", "starts", "order")
def prepare_voxels(call: Call[_Native], voxels: Shaped, grid: Triple, keep_z: bool) -> None:
    points, cells = _voxels(call, voxels, grid, keep_z, is_prepared=False)
    converted = call.output("int32", *voxels.shape)
    starts = call.output("int32", math.prod(cells) + 1)
    order = call.output("int32", math.prod(voxels.shape[:-1]))
    call.native.prepare_voxels(call.target, points, converted, starts, order)


def _gradients(
    grad_pooled: Tensor,
    voxels: Tensor,
    starts: Tensor | None,
    order: Tensor | None,
    grid: Triple,
    keep_z: bool,
    depth: Tensor | None,
    context: Tensor | None,
    backend: Backend,
) -> Gradients:
    by_depth, by_values = voxel_pool_backward(
        voxels, starts, order, tuple(grid), keep_z, grad_pooled, depth, context, "best", backend
    )
    return {"features": by_values, "depth": by_depth, "context": by_values}


@operator("pooled", gradients=_gradients)
def voxel_pool(
    call: Call[_Native],
    voxels: Shaped,
    starts: Shaped | None,
    order: Shaped | None,
    grid: Triple,
    keep_z: bool,
    features: Shaped | None,
    depth: Shaped | None,
    context: Shaped | None,
    variant: str,
) -> None:
    call.check_variant("pooling", variant)
    points, cells = _voxels(call, voxels, grid, keep_z, starts is not None)
    index: tuple[Exported, Exported] = None, None
    if starts is not None and order is not None:
        index = call.input("starts", starts, "int32"), call.input("order", order, "int32")
        require_shape("starts", starts, (math.prod(cells) + 1,))
        require_shape("order", order, (math.prod(voxels.shape[:-1]),))
    source = context if features is None else features
    if source is None or (features is not None and (depth is not None or context is not None)):
        raise TypeError("give either features, or depth and context")
    if features is None:
        weights, values = _factors(call, depth, context)
    else:
        weights, values = None, call.input("features", features, *_FLOATS)
        require_shape("features", features, (*voxels.shape[:-1], "C"))
    pooled = call.output("float32", *cells, source.shape[-1])
    chosen = "sorted_gather" if call.wants_determinism() else variant
    call.native.voxel_pool(call.target, points, *index, weights, values, pooled, chosen)


@operator("grad_depth", "grad_values")
def voxel_pool_backward(
    call: Call[_Native],
    voxels: Shaped,
    starts: Shaped | None,
    order: Shaped | None,
    grid: Triple,
    keep_z: bool,
    grad: Shaped,
    depth: Shaped | None,
    context: Shaped | None,
    variant: str,
) -> None:
    call.check_variant("pooling", variant)
    points, cells = _voxels(call, voxels, grid, keep_z, starts is not None)
    incoming = call.input("grad", grad, "float32")
    factors = (None, None) if depth is None and context is None else _factors(call, depth, context)
    require_shape("grad", grad, (*cells, "C" if context is None else context.shape[-1]))
    if depth is None or context is None:
        shapes = (0,), (*voxels.shape[:-1], grad.shape[-1])
    else:
        shapes = depth.shape, context.shape
    by_depth, by_values = (call.output("float32", *shape) for shape in shapes)
    call.native.voxel_pool_backward(call.target, points, *factors, incoming, by_depth, by_values)
