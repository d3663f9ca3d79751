"""The other forms of input that pooling and tiles take give the answers of the plain ones."""

import numpy as np
import pytest
from samples import GRID, cells_of, frustum, lists_of, splats

import kernel_workbook as kwb


@pytest.mark.parametrize("prepared", [False, True])
@pytest.mark.parametrize("keep_z", [False, True])
@pytest.mark.parametrize("dtype", ["i4", "i8"])
def test_pooling_and_its_gradient(xp, dtype, keep_z, prepared):
    voxels, depth, context = frustum()
    voxels = voxels.astype(dtype)
    if dtype == "i8":
        voxels[0, 0, 0] += 2**32  # must not wrap into the grid
    inside, (sample, y, x) = cells_of(voxels)
    cells = (sample, voxels[inside][:, 2], y, x) if keep_z else (sample, y, x)
    features = depth[..., None] * context[:, :, None]
    expected = np.zeros((2, *GRID[::-1][not keep_z :], 7), "f4")
    np.add.at(expected, cells, features[inside])

    given, options = xp.put(voxels), {"grid": GRID, "keep_z": keep_z}
    if prepared:
        source, given, options = given, kwb.prepare_voxels(given, **options), {}
        source[...] = 0
    factors = {"depth": xp.put(depth), "context": xp.put(context)}
    for values in factors, {"features": xp.put(features)}:
        pooled = xp.get(kwb.voxel_pool(given, **values, **options))
        np.testing.assert_allclose(pooled, expected, rtol=1e-5)

    by_features = np.zeros_like(features)
    by_features[inside] = expected[cells]
    grad = xp.put(expected)
    np.testing.assert_array_equal(
        xp.get(kwb.voxel_pool_backward(given, grad, **options)), by_features
    )
    _, by_context = kwb.voxel_pool_backward(given, grad, **factors, **options)
    np.testing.assert_allclose(xp.get(by_context), (by_features * depth[..., None]).sum(2), 1e-5)


@pytest.mark.parametrize("types", [("f4", "f2"), ("f2", "f4")])
def test_factors_of_two_types_lose_nothing(xp, types):
    voxels, *factors = frustum()
    mixed = [factor.astype(dtype) for factor, dtype in zip(factors, types, strict=True)]

    def pool(depth, context):
        given = {"depth": xp.put(depth), "context": xp.put(context), "variant": "sorted_gather"}
        return xp.get(kwb.voxel_pool(xp.put(voxels), **given, grid=GRID))

    np.testing.assert_array_equal(pool(*mixed), pool(*(factor.astype("f4") for factor in mixed)))


@pytest.mark.parametrize("dtype", ["i4", "i8"])
def test_packed_gaussians(xp, dtype):
    means, radii, depths = splats(cameras=3)
    mask = np.random.default_rng(0).random((3, 4, 7)) < 0.8
    camera_ids = np.repeat(np.arange(3, dtype=dtype), 30)
    camera_ids[[4, 40]] = -1, 3
    packed = [xp.put(each.reshape(90, *each.shape[2:]).copy()) for each in (means, radii, depths)]
    radii.reshape(90, 2)[[4, 40]] = 0
    expected = kwb.tile_intersect(means, radii, depths, image=(100, 60), mask=mask)
    found = kwb.tile_intersect(
        *packed, image=(100, 60), mask=xp.put(mask), camera_ids=xp.put(camera_ids), cameras=3
    )
    assert len(expected[1]) > 50
    assert lists_of(*map(xp.get, found)) == lists_of(*expected)


VOXELS, FEATURES = np.zeros((1, 4, 3), "i4"), np.zeros((1, 4, 2), "f4")
ONE_CAMERA, IDS = [each[0] for each in splats()], np.zeros(30, "i8")


def pool_prepared(features=FEATURES, **options):
    return kwb.voxel_pool(kwb.prepare_voxels(VOXELS, grid=GRID), features, **options)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: pool_prepared(grid=(6, 5, 1)), ValueError, r"prepared for grid=\(6, 5, 2\)"),
        (lambda: pool_prepared(keep_z=True), ValueError, "keep_z=False"),
        (lambda: pool_prepared(FEATURES[:, 1:]), ValueError, r"\[1, 4, C\], not \[1, 3, 2\]"),
        (lambda: kwb.prepare_voxels(VOXELS.astype("i2")), TypeError, "int32 or int64, not int16"),
        (lambda: kwb.prepare_voxels(VOXELS, grid=[9999] * 3, keep_z=True), ValueError, "too many"),
        (lambda: kwb.tile_intersect(*ONE_CAMERA, camera_ids=IDS), TypeError, "go together"),
        (lambda: kwb.tile_intersect(*ONE_CAMERA, cameras=2), TypeError, "go together"),
        (lambda: kwb.tile_intersect(*splats(), camera_ids=IDS, cameras=2), ValueError, r"\[N, 2\]"),
        (
            lambda: kwb.tile_intersect(*ONE_CAMERA, camera_ids=IDS[1:], cameras=2),
            ValueError,
            r"camera_ids must have shape \[30\]",
        ),
        (
            lambda: kwb.tile_intersect(*ONE_CAMERA, camera_ids=IDS, cameras=10**9),
            ValueError,
            "cameras",
        ),
    ],
)
def test_a_bad_argument_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
