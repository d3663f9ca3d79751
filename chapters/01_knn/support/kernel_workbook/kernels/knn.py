"""Chapter 1: the three nearest neighbours of each point of a cloud."""

from typing import Protocol, cast

from .backends import Backend
from .call import Call
from .checks import require_shape
from .hints import Array, Exported, Shaped, Target, Tensor
from .operators import Gradients, operator


class _Native(Protocol):
    def mean_dist2(
        self, target: Target, points: Exported, means: Exported, variant: str, /
    ) -> None: ...


def mean_dist2(points: Array, *, variant: str = "best", backend: Backend = "auto") -> Array:
    """For each of `points` (float32 [N, 3]), the mean squared distance to its 3 nearest others.

    With fewer others the mean is over those there are. A point that is not finite gets NaN.
    """
    return cast(Array, _mean_dist2(points, variant, backend))


def _gradients(grad_means: Tensor, points: Tensor, backend: Backend) -> Gradients:
    """The kernels keep no indices, so chapter 2 finds the neighbours again."""
    from .octree import k_nearest
    from .octree_operators import distance_gradients

    # The first is the point itself, or a duplicate, which pulls no more than it does.
    index = k_nearest(points.detach(), points.detach(), 4, backend=backend)[0][:, 1:]
    shares = grad_means[:, None] / (index >= 0).sum(-1, keepdim=True).clamp(min=1)
    both = distance_gradients(shares, points, points, index, {"points", "queries"})
    return {"points": both["points"] + both["queries"]}


@operator("means", gradients=_gradients, widens=True)
def _mean_dist2(call: Call[_Native], points: Shaped, variant: str) -> None:
    call.check_variant("knn", variant)
    cloud = call.points("points", points)
    require_shape("points", points, ("N", 3))
    call.native.mean_dist2(call.target, cloud, call.output("float32", points.shape[0]), variant)
