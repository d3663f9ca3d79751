"""Chapter 6: the matrix product of a linear layer."""

from typing import Protocol, cast

from .backends import Backend, warn_caller
from .call import Call
from .checks import require_shape
from .hints import Array, Exported, Shaped, Target
from .operators import operator


class _Native(Protocol):
    def linear(
        self, target: Target, x: Exported, weight: Exported, y: Exported, variant: str, /
    ) -> str: ...


def linear(x: Array, weight: Array, *, variant: str = "best", backend: Backend = "auto") -> Array:
    """`x` (float16 [..., K]) times the transpose of `weight` (float16 [N, K]), as [..., N].

    The sums are kept in float32 and rounded once. A step that cannot use its instructions, on this
    card or for these shapes, still gives the answer, and says so in a RuntimeWarning.
    """
    return cast(Array, _linear(x, weight, variant, backend))


@operator("y")
def _linear(call: Call[_Native], x: Shaped, weight: Shaped, variant: str) -> None:
    call.check_variant("matmul", variant)
    inputs = call.input("x", x, "float16"), call.input("weight", weight, "float16")
    require_shape("weight", weight, ("N", "K"))
    require_shape("x", x, (*x.shape[:-1], weight.shape[1]))
    y = call.output("float16", *x.shape[:-1], weight.shape[0])
    if fallback := call.native.linear(call.target, *inputs, y, variant):
        warn_caller(fallback)
