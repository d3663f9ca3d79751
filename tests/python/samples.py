"""Small inputs for the tests of the functions. Importing it skips those where none are built."""

import os

import numpy as np
import pytest

import kernel_workbook as kwb

try:
    kwb.variants("knn")
except ImportError as error:
    pytest.skip(str(error), allow_module_level=True)

GRID = (6, 5, 2)


def torch_on(device):
    if os.environ.get("KWB_TEST_TORCH"):
        import torch
    else:
        torch = pytest.importorskip("torch", reason="no PyTorch")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    return torch


def cloud(count, seed=0):
    return np.random.default_rng(seed).random((count, 3), dtype="f4")


def batch(samples, count, seed=0):
    return cloud(samples * count, seed).reshape(samples, count, 3)


def frustum(dtype="f4"):
    rng = np.random.default_rng(1)
    voxels = rng.integers(-1, 7, (2, 2, 3, 4, 5, 3), dtype="i4")
    voxels[..., 2] //= 3
    return (
        voxels,
        rng.random((2, 2, 3, 4, 5)).astype(dtype),
        rng.random((2, 2, 4, 5, 7)).astype(dtype),
    )


def cells_of(voxels):
    """The mask of the points in the grid, and their batch, y and x."""
    inside = ((voxels >= 0) & (voxels < GRID)).all(axis=-1)
    return inside, (np.nonzero(inside)[0], voxels[inside][:, 1], voxels[inside][:, 0])


def splats(cameras=2, count=30):
    """For an image of 100 x 60."""
    rng = np.random.default_rng(3)
    return (
        rng.integers(-20, 120, (cameras, count, 2)).astype("f4"),
        rng.integers(0, 20, (cameras, count, 2), dtype="i4"),
        rng.integers(0, 9, (cameras, count)).astype("f4"),
    )


def lists_of(offsets, index):
    return [part.tolist() for part in np.split(index, offsets[1:-1])]
