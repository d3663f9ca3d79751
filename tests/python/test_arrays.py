"""Masked arrays, arrays that speak only DLPack, and the warning about the simulator."""

import ctypes
import os
import warnings

import numpy as np
import pytest
from samples import GRID, batch, cloud, frustum

import kernel_workbook as kwb
from kernel_workbook.kernels import backends

POINTS, QUERIES = cloud(60), cloud(9, seed=1)


def test_a_masked_point_is_nobodys_neighbour():
    points, queries = np.ma.array(POINTS, copy=True), np.ma.array(QUERIES)
    points[30:, 1] = queries[0] = np.ma.masked
    expected = kwb.k_nearest(POINTS[:30], QUERIES[1:], 4)[0]
    for index, _ in kwb.k_nearest(points, queries, 4), kwb.Index(points).k_nearest(queries, 4):
        assert index.tolist() == [[-1] * 4, *expected.tolist()]
    assert kwb.nearest(points, queries)[0].tolist() == [-1, *expected[:, 0]]
    assert kwb.radius_search(points, queries, 9)[1].tolist() == 8 * list(range(30))
    np.testing.assert_array_equal(
        kwb.mean_dist2(points), [*kwb.mean_dist2(POINTS[:30]), *[np.nan] * 30]
    )


def test_any_other_masked_value_is_refused():
    weight = np.ma.array(POINTS[0], mask=False)
    np.testing.assert_array_equal(kwb.rms_norm(POINTS, weight), kwb.rms_norm(POINTS, POINTS[0]))
    weight.mask[1] = True
    with pytest.raises(ValueError, match="weight has masked values"):
        kwb.rms_norm(POINTS, weight)
    with pytest.raises(ValueError, match="lengths has masked values"):
        kwb.Index(batch(2, 5), lengths=np.ma.array([1, 2], mask=[0, 1]))
    with pytest.raises(ValueError, match="radius has masked values"):
        kwb.radius_search(POINTS, QUERIES, np.ma.array(1, "f4", mask=True))


class Bare:
    """The protocol, and nothing else."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class Foreign(Bare):
    """A library that follows the array API standard."""

    def __array_namespace__(self):
        return Foreign

    @staticmethod
    def from_dlpack(array):
        return Foreign(array)


def check_library(put, get):
    """With every kind of argument that is converted on the way."""
    voxels, depth, context = frustum()
    lengths = np.array([5, 20])
    calls = [
        lambda give: [kwb.mean_dist2(give(POINTS))],
        lambda give: kwb.nearest(give(POINTS), give(QUERIES[:0])),
        lambda give: kwb.radius_search(give(POINTS), give(QUERIES), give(np.array(0.3, "f4"))),
        lambda give: kwb.Index(give(batch(2, 20)), lengths=give(lengths)).k_nearest(
            give(batch(2, 3)), 8, query_lengths=[3, 1]
        ),
        lambda give: [
            kwb.voxel_pool(
                kwb.prepare_voxels(give(voxels), grid=GRID),
                depth=give(depth),
                context=give(context.astype("f2")),
            )
        ],
    ]
    for call in calls:
        for ours, expected in zip(call(put), call(np.asarray), strict=True):
            np.testing.assert_array_equal(get(ours), expected)


def test_host_arrays_of_other_libraries():
    check_library(Foreign, lambda result: result.array)
    check_library(Bare, np.ndarray.copy)
    np.testing.assert_array_equal(kwb.mean_dist2(Bare(POINTS[::2])), kwb.mean_dist2(POINTS[::2]))
    with pytest.raises(TypeError, match="float32, not float64"):
        kwb.mean_dist2(Bare(POINTS.astype("f8")))


def test_an_array_on_another_kind_of_device_is_refused():
    array = Bare(POINTS)
    array.__dlpack_device__ = lambda: (10, 0)
    with pytest.raises(ValueError, match="type 10, and must be on the CPU or a CUDA device"):
        kwb.mean_dist2(array)


def test_card_arrays_of_other_libraries_on_the_simulators_card(monkeypatch):
    kwb.default_backend()  # which it remembers
    simulator = backends.native_module("cpu")
    monkeypatch.setattr(backends, "_gpu", lambda: simulator)

    def memory_of(array):
        shape, _, code, bits, address = simulator.describe(array)
        size = int(np.prod(shape)) * bits // 8
        memory = (ctypes.c_char * size).from_address(address)
        return np.frombuffer(memory, f"{'iuf'[code]}{bits // 8}").reshape(shape)

    def put(array):
        code = "iuf".index(array.dtype.kind)
        on_card = simulator.card_array(0, array.shape, code, 8 * array.itemsize)
        memory_of(on_card)[...] = array
        return on_card

    check_library(put, memory_of)
    lengths = put(np.array([-(2**40) + 3, 2**32 + 1]))  # clamped, and not wrapped
    index, _ = kwb.nearest(put(batch(2, 3)), put(batch(2, 3)), lengths=lengths)
    assert memory_of(index).tolist() == [[-1, -1, -1], [0, 1, 2]]


@pytest.mark.parametrize("platform", ["cpu", "gpu"])
def test_jax(platform):
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax")
    try:
        device = jax.devices(platform)[0]
    except RuntimeError:
        pytest.skip("no GPU")

    def get(result):
        assert result.devices() == {device}
        return np.asarray(result)

    check_library(lambda array: jax.device_put(array, device), get)
    voxels, features = (
        jax.device_put(each, device) for each in (np.zeros((1, 3, 3), "i4"), np.ones((1, 3, 2)))
    )
    assert get(kwb.voxel_pool(voxels, features.astype("bfloat16")))[0, 0, 0].tolist() == [3, 3]


def test_the_first_large_call_that_falls_back_warns(monkeypatch):
    monkeypatch.setattr(backends, "default_backend", lambda: "cpu")
    backends._warn_of_simulator.cache_clear()
    large = np.ones((250, 1000), "f4")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        kwb.rms_norm(large[:9], large[0])
        kwb.rms_norm(large, large[0], backend="cpu")
        assert not caught
        kwb.rms_norm(large, large[0])
        kwb.rms_norm(large, large[0])
    (warning,) = caught
    assert "simulator, which is slow" in str(warning.message)
    assert warning.filename == __file__
