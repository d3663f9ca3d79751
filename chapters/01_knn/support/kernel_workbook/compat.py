"""Stand-ins for other libraries' functions."""

from .kernels.hints import Array
from .kernels.knn import mean_dist2


def distCUDA2(points: Array) -> Array:  # noqa: N802
    """In place of `from simple_knn._C import distCUDA2`: float32 [N, 3] to float32 [N]."""
    return mean_dist2(points)
