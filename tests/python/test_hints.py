"""What a type checker says of the results."""

import os

import pytest

from kernel_workbook.book import Book

SCRIPT = """
import numpy as np
from numpy.typing import NDArray
from typing_extensions import assert_type

import kernel_workbook as kwb

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Offsets = NDArray[np.int64]

class Tensor:
    def __dlpack__(self, *, stream: int | None = None) -> object: ...

def with_numpy(x: Floats, ints: Ints, half: NDArray[np.float16], adc: NDArray[np.uint16]) -> None:
    for found in kwb.nearest(x, x), kwb.k_nearest(x, x, 3, lengths=[1]), kwb.find_clusters(adc):
        assert_type(found, tuple[Ints, Floats])
    assert_type(kwb.Index(x, lengths=ints).nearest(x), tuple[Ints, Floats])
    assert_type(kwb.Index(x).k_nearest(x, 2), tuple[Ints, Floats])
    assert_type(kwb.Index(x).radius_search(x, x), tuple[Offsets, Ints])
    assert_type(kwb.radius_search(x, x, np.float32(1), max_neighbours=2), tuple[Offsets, Ints])
    assert_type(kwb.tile_intersect(x, ints, x, tile=8), tuple[Offsets, Ints])
    assert_type(kwb.voxel_pool(ints, half), Floats)
    assert_type(kwb.voxel_pool(kwb.prepare_voxels(ints), depth=x, context=half), Floats)
    assert_type(kwb.voxel_pool_backward(ints, x), Floats)
    assert_type(kwb.voxel_pool_backward(ints, x, depth=half, context=half), tuple[Floats, Floats])
    assert_type(kwb.noisy_pads(adc), NDArray[np.uint8])
    assert_type(kwb.mean_dist2(x), Floats)
    kwb.nearest(x, x, aprox=True)  # type: ignore[call-overload]

def with_another_library(x: Tensor) -> None:
    assert_type(kwb.k_nearest(x, x, 3, lengths=x), tuple[Tensor, Tensor])
    assert_type(kwb.Index(x).radius_search(x, 0.5), tuple[Tensor, Tensor])
    assert_type(kwb.voxel_pool(kwb.prepare_voxels(x), x), Tensor)
"""


def test_each_result_has_its_own_type(tmp_path, monkeypatch):
    mypy = pytest.importorskip("mypy.api")
    root = Book.find().root
    monkeypatch.chdir(root)
    monkeypatch.setenv("MYPYPATH", os.pathsep.join(map(str, root.glob("chapters/*/support"))))
    said, errors, status = mypy.run(["--cache-dir", str(tmp_path), "-c", SCRIPT])
    assert status == 0, said + errors
