"""Voxel pooling, under the name by which its gradients were released."""

from .kernels.pooling import voxel_pool

__all__ = ["voxel_pool"]
