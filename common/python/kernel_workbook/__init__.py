"""Kernel Workbook: CUDA kernels from production software, optimized one idea at a time.

The functions take NumPy, PyTorch, CuPy or other DLPack arrays, and return the same kind. Arrays on
a GPU are used where they lie, on their library's current stream. Host arrays go to the GPU if there
is one, and else to the CPU backend; `backend="gpu"` or `"cpu"` decides that for you. For tensors,
each function is a PyTorch operator.
"""

from .checkout import chapter_parts

__path__ += chapter_parts(__name__)

from . import compat
from .kernels.backends import default_backend, release_memory, variants
from .kernels.knn import mean_dist2
from .kernels.matmul import linear
from .kernels.norm import rms_norm
from .kernels.octree import k_nearest, nearest, radius_search
from .kernels.octree_index import Index
from .kernels.pooling import PreparedVoxels, prepare_voxels, voxel_pool, voxel_pool_backward
from .kernels.tiles import tile_intersect
from .kernels.tpc import find_clusters, noisy_pads

__version__ = "0.1.0"
__all__ = [
    "Index",
    "PreparedVoxels",
    "compat",
    "default_backend",
    "find_clusters",
    "k_nearest",
    "linear",
    "mean_dist2",
    "nearest",
    "noisy_pads",
    "prepare_voxels",
    "radius_search",
    "release_memory",
    "rms_norm",
    "tile_intersect",
    "variants",
    "voxel_pool",
    "voxel_pool_backward",
]
