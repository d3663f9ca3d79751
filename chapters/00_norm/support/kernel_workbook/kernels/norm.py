"""Chapter 0: RMS normalisation."""

from numbers import Real
from typing import Protocol, cast, overload

from .backends import Backend
from .call import Call
from .checks import require_shape
from .hints import Array, Exported, Shaped, Target
from .libraries import dtype_name
from .operators import operator


class _Native(Protocol):
    def rms_norm(
        self,
        target: Target,
        x: Exported,
        weight: Exported,
        y: Exported,
        residual: Exported,
        total: Exported,
        eps: float,
        variant: str,
        /,
    ) -> None: ...


@overload
def rms_norm(
    x: Array,
    weight: Array,
    *,
    residual: None = None,
    eps: float = ...,
    variant: str = ...,
    backend: Backend = ...,
) -> Array: ...
@overload
def rms_norm(
    x: Array,
    weight: Array,
    *,
    residual: Array,
    eps: float = ...,
    variant: str = ...,
    backend: Backend = ...,
) -> tuple[Array, Array]: ...
def rms_norm(
    x: Array,
    weight: Array,
    *,
    residual: Array | None = None,
    eps: float = 1e-5,
    variant: str = "best",
    backend: Backend = "auto",
) -> Array | tuple[Array, Array]:
    """`x / sqrt(mean(x**2 over the last axis) + eps) * weight`, with the squares summed in float32.

    `x` is float32 or float16 [..., C], and `weight` is [C] of the same type. With a `residual` like
    `x`, it normalises `x + residual`, and returns that sum too: `y, sum`.
    """
    if not isinstance(eps, Real):
        raise TypeError(f"eps must be a number, not {eps!r}")
    y, total = _rms_norm(x, weight, residual, float(eps), variant, backend)
    return cast(Array, y) if residual is None else (y, total)


@operator("y", "total")
def _rms_norm(
    call: Call[_Native],
    x: Shaped,
    weight: Shaped,
    residual: Shaped | None,
    eps: float,
    variant: str,
) -> None:
    call.check_variant("norm", variant)
    rows = call.input("x", x, "float32", "float16")
    dtype, shape = dtype_name(x), tuple(x.shape)
    if not shape:
        raise ValueError("x must have shape [..., C], not []")
    weights = call.input("weight", weight, dtype)
    require_shape("weight", weight, shape[-1:])
    y = call.output(dtype, *shape)
    added = total = None
    if residual is None:
        call.output(dtype, 0)  # an operator always has all its results
    else:
        added = call.input("residual", residual, dtype)
        require_shape("residual", residual, shape)
        total = call.output(dtype, *shape)
    call.native.rms_norm(call.target, rows, weights, y, added, total, eps, variant)
