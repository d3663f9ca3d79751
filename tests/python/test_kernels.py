"""The Python functions against SciPy and NumPy, with every kind of array that this machine has."""

import gc
import resource
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from samples import GRID, cells_of, cloud, frustum, torch_on
from scipy.spatial import cKDTree

import kernel_workbook as kwb


def expected_means(points):
    return (cKDTree(points).query(points, k=4)[0][:, 1:] ** 2).mean(axis=1)


@pytest.mark.parametrize(("dtype", "error"), [("f4", 1e-5), ("f2", 1e-3)])
def test_rms_norm_in_every_variant(xp, dtype, error):
    random = np.random.default_rng(0)
    x, residual = (1000 * random.normal(size=(2, 2, 3, 40))).astype(dtype)
    x[0, 0] = 0
    weight = random.uniform(1, 2, 40).astype(dtype)

    def check(y, s, eps):
        s = s.astype("f8")
        assert xp.get(y).dtype == dtype
        expected = s / np.sqrt((s * s).mean(axis=-1, keepdims=True) + eps) * weight
        np.testing.assert_allclose(xp.get(y), expected, rtol=error, atol=1e-7)

    for variant in kwb.variants("norm"):
        check(kwb.rms_norm(xp.put(x), xp.put(weight), variant=variant), x, 1e-5)
        y, total = kwb.rms_norm(
            xp.put(x), xp.put(weight), residual=xp.put(residual), eps=1e6, variant=variant
        )
        np.testing.assert_array_equal(xp.get(total), x + residual)
        check(y, x + residual, 1e6)
    for empty, own in [(x[:0], weight), (x[..., :0], weight[:0])]:
        assert xp.get(kwb.rms_norm(xp.put(empty), xp.put(own))).shape == empty.shape


def test_mean_dist2_in_every_variant(xp):
    points = cloud(300)
    for variant in [*kwb.variants("knn"), "best"]:
        means = xp.get(kwb.mean_dist2(xp.put(points), variant=variant))
        np.testing.assert_allclose(means, expected_means(points), rtol=1e-5)
    assert xp.get(kwb.compat.distCUDA2(xp.put(cloud(0)))).shape == (0,)


def test_nearest(xp):
    points, queries = cloud(500), cloud(70, seed=1)
    distance, expected = cKDTree(points).query(queries)
    for variant in kwb.variants("octree")[1:]:
        index, dist2 = map(xp.get, kwb.nearest(xp.put(points), xp.put(queries), variant=variant))
        np.testing.assert_array_equal(index, expected)
        np.testing.assert_allclose(dist2, distance**2, rtol=1e-5)
    index, dist2 = map(xp.get, kwb.nearest(xp.put(points), xp.put(queries), approx=True))
    np.testing.assert_allclose(dist2, ((points[index] - queries) ** 2).sum(axis=1), rtol=1e-5)
    with pytest.warns(RuntimeWarning, match="baseline is unsafe"):
        kwb.nearest(xp.put(points), xp.put(queries), variant="baseline")


def test_radius_search(xp):
    points, queries = cloud(500), cloud(40, seed=1)
    radii = np.linspace(0, 0.4, 40, dtype="f4")
    for radius, given in (0.25, 0.25), (radii, xp.put(radii)), (0, 0):
        offsets, index = map(xp.get, kwb.radius_search(xp.put(points), xp.put(queries), given))
        expected = cKDTree(points).query_ball_point(queries, radius, return_sorted=True)
        assert [part.tolist() for part in np.split(index, offsets[1:-1])] == expected.tolist()


@pytest.mark.parametrize("dtype", ["f4", "f2"])
def test_voxel_pool_in_both_forms(xp, dtype):
    voxels, depth, context = frustum(dtype)
    features = depth[..., None] * context[:, :, None]
    inside, cells = cells_of(voxels)
    expected = np.zeros((2, GRID[1], GRID[0], 7))
    np.add.at(expected, cells, features[inside])
    assert kwb.variants("pooling")[-2:] == ["sorted_gather", "cached_runs"]
    for variant in kwb.variants("pooling"):
        options = {"grid": GRID, "variant": variant}
        stored = kwb.voxel_pool(xp.put(voxels), xp.put(features), **options)
        fused = kwb.voxel_pool(
            xp.put(voxels), depth=xp.put(depth), context=xp.put(context), **options
        )
        np.testing.assert_allclose(xp.get(stored), expected, rtol=1e-5)
        np.testing.assert_allclose(xp.get(fused), expected, rtol=1e-5 if dtype == "f4" else 1e-3)


def test_voxel_pool_backward(xp):
    voxels, depth, context = frustum()
    grad = np.random.default_rng(2).random((2, GRID[1], GRID[0], 7), dtype="f4")
    inside, cells = cells_of(voxels)
    expected = np.zeros((*inside.shape, 7), "f4")
    expected[inside] = grad[cells]
    arguments = xp.put(voxels), xp.put(grad)
    np.testing.assert_array_equal(xp.get(kwb.voxel_pool_backward(*arguments, grid=GRID)), expected)
    fused = kwb.voxel_pool_backward(
        *arguments, depth=xp.put(depth), context=xp.put(context), grid=GRID
    )
    by_depth, by_context = map(xp.get, fused)
    np.testing.assert_allclose(by_depth, (expected * context[:, :, None]).sum(axis=-1), rtol=1e-5)
    np.testing.assert_allclose(by_context, (expected * depth[..., None]).sum(axis=2), rtol=1e-5)


def test_tile_intersect(xp):
    rng = np.random.default_rng(3)
    means = rng.integers(-20, 120, (2, 60, 2)).astype("f4")
    radii = rng.integers(0, 20, (2, 60), dtype="i4")
    depths = rng.integers(0, 9, (2, 60)).astype("f4")
    mask = rng.random((2, 4, 7)) < 0.8
    expected = []
    for camera, row, column in np.ndindex(mask.shape):
        corner, reach = np.array([column, row]) * 16, radii[camera, :, None]
        touches = (
            (means[camera] + reach > corner) & (means[camera] - reach < corner + 16) & (reach > 0)
        )
        ids = np.nonzero(touches.all(axis=1) & mask[camera, row, column])[0] + 60 * camera
        expected.append(sorted(ids.tolist(), key=lambda id_: (depths.flat[id_], id_)))
    for variant in kwb.variants("tiles"):
        arrays = map(xp.put, (means, radii, depths))
        lists = kwb.tile_intersect(*arrays, image=(100, 60), mask=xp.put(mask), variant=variant)
        offsets, ids = map(xp.get, lists)
        assert [part.tolist() for part in np.split(ids, offsets[1:-1])] == expected


def test_noisy_pads_and_clusters(xp):
    charges = np.zeros((30, 2, 9), "u2")
    charges[:20, 1, 8] = 100
    charges[10, 0, 3:5] = 160, 480
    for variant in kwb.variants("tpc"):
        noisy = xp.get(kwb.noisy_pads(xp.put(charges), variant=variant))
        assert np.argwhere(noisy).tolist() == [[1, 8]]
        peaks, clusters = map(xp.get, kwb.find_clusters(xp.put(charges), variant=variant))
        assert peaks.tolist() == [[10, 0, 4]]
        np.testing.assert_allclose(clusters, [[40, 30, 3.75, 10]], rtol=1e-6)
    assert not xp.get(kwb.noisy_pads(xp.put(charges), occupancy_per_1000=700)).any()


def test_views_give_the_answer_of_their_copies(xp):
    wide = np.random.default_rng(4).random((200, 6), dtype="f4")
    for view in (lambda a: a[::2, 1:4]), (lambda a: a[:3].T), (lambda a: a.reshape(-1, 3)[1:]):
        means = xp.get(kwb.mean_dist2(view(xp.put(wide))))
        np.testing.assert_allclose(means, expected_means(view(wide)), rtol=1e-5)


def test_read_only_and_big_endian_arrays():
    points = cloud(50)
    points.flags.writeable = False
    np.testing.assert_array_equal(kwb.mean_dist2(points.astype(">f4")), kwb.mean_dist2(points))


POINTS = cloud(4)
VOXELS = np.zeros((1, 4, 3), "i4")


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: kwb.mean_dist2([[0, 0, 0]]), TypeError, "not list"),
        (lambda: kwb.mean_dist2(POINTS.astype("f8")), TypeError, "float32, not float64"),
        (lambda: kwb.mean_dist2(POINTS.T), ValueError, r"\[N, 3\], not \[3, 4\]"),
        (lambda: kwb.mean_dist2(POINTS, variant="fast"), ValueError, "choose from baseline"),
        (lambda: kwb.mean_dist2(POINTS, backend="tpu"), ValueError, "'tpu'"),
        (lambda: kwb.variants("sort"), ValueError, "choose from .*knn"),
        (lambda: kwb.rms_norm(POINTS, POINTS[:, 0]), ValueError, r"weight .*\[3\], not \[4\]"),
        (lambda: kwb.rms_norm(POINTS, POINTS[0].astype("f2")), TypeError, "float32, not float16"),
        (lambda: kwb.rms_norm(POINTS, POINTS[0], residual=POINTS[1:]), ValueError, "residual"),
        (lambda: kwb.rms_norm(POINTS, POINTS[0], eps=-1), ValueError, "eps"),
        (lambda: kwb.nearest(POINTS, POINTS[0]), ValueError, "queries must have shape"),
        (lambda: kwb.radius_search(POINTS, POINTS, -1), ValueError, "radius"),
        (lambda: kwb.radius_search(POINTS, POINTS, POINTS[0]), ValueError, r"\[4\], not \[3\]"),
        (lambda: kwb.voxel_pool(VOXELS), TypeError, "either features"),
        (lambda: kwb.voxel_pool(VOXELS, POINTS), ValueError, r"\[1, 4, C\], not \[4, 3\]"),
        (lambda: kwb.voxel_pool(VOXELS, POINTS[None], grid=(0, 1, 1)), ValueError, "grid"),
        (lambda: kwb.voxel_pool_backward(VOXELS, POINTS), ValueError, "grad must have shape"),
        (lambda: kwb.tile_intersect(POINTS[:, :2], VOXELS[0], POINTS[:, 0]), ValueError, "radii"),
        (lambda: kwb.noisy_pads(np.full((1, 1, 1), 16384, "u2")), ValueError, "16.?384"),
        (lambda: kwb.find_clusters(np.zeros((2, 2), "u2")), ValueError, "time, rows, pads"),
    ],
)
def test_a_bad_argument_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_threads_get_their_own_answers(xp):
    clouds = [cloud(100 + 37 * seed, seed) for seed in range(12)]
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda points: xp.get(kwb.mean_dist2(xp.put(points))), clouds))
    for points, means in zip(clouds, answers, strict=True):
        np.testing.assert_allclose(means, expected_means(points), rtol=1e-5)


def test_python_runs_during_a_call():
    points, ticks = cloud(8000), []
    worker = threading.Thread(target=kwb.mean_dist2, args=(points,), kwargs={"backend": "cpu"})
    worker.start()
    while worker.is_alive():
        ticks.append(time.sleep(0.001))
    assert len(ticks) > 10


def test_ten_thousand_calls_leak_nothing(xp):
    charges = xp.put(np.pad(np.full((1, 1, 1), 100, "u2"), 1))

    def resident_after(calls):
        for _ in range(calls):
            kwb.find_clusters(charges, variant="linear")
        gc.collect()
        with open("/proc/self/statm") as statm:  # noqa: PTH123
            return int(statm.read().split()[1]) * resource.getpagesize()

    before, references = resident_after(200), sys.getrefcount(charges)
    assert resident_after(10_000) - before < 300_000  # 30 bytes a call
    assert sys.getrefcount(charges) == references
    kwb.release_memory()
    assert xp.get(kwb.find_clusters(charges)[0]).tolist() == [[1, 1, 1]]


def test_importing_loads_no_optional_package():
    script = (
        "import sys, kernel_workbook; print({'torch', 'cupy', 'matplotlib'} & set(sys.modules))"
    )
    env = {"PYTHONPATH": ":".join(sys.path)}
    assert subprocess.check_output([sys.executable, "-c", script], text=True, env=env) == "set()\n"


@pytest.mark.parametrize("fused", [False, True])
def test_autograd_matches_index_add(device, fused):
    torch = torch_on(device)
    from kernel_workbook.autograd import voxel_pool

    inside, (batch, y, x) = cells_of(frustum()[0])
    voxels, depth, context = (torch.from_numpy(array).to(device) for array in frustum())
    leaves = depth.requires_grad_(), context.requires_grad_()
    features = depth[..., None] * context[:, :, None]
    rows = torch.from_numpy((batch * GRID[1] + y) * GRID[0] + x).to(device)
    expected = torch.zeros(2 * GRID[1] * GRID[0], 7, device=device).index_add_(
        0, rows, features[inside]
    )
    given = {"depth": depth, "context": context} if fused else {"features": features}
    pooled = voxel_pool(voxels, **given, grid=GRID).reshape(-1, 7)
    torch.testing.assert_close(pooled, expected)
    ours, theirs = (
        torch.autograd.grad((out**2).sum(), leaves, retain_graph=True) for out in (pooled, expected)
    )
    torch.testing.assert_close(ours, theirs)


def test_tensors_are_used_in_place_on_the_current_stream():
    torch = torch_on("cuda")
    source = torch.from_numpy(cloud(100_000)).cuda()
    points, stream = torch.zeros_like(source), torch.cuda.Stream()
    kwb.mean_dist2(source)
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        torch.cuda._sleep(400_000_000)
        points.copy_(source)
        means = kwb.compat.distCUDA2(points)
        assert not stream.query()  # the call did not wait
        assert torch.cuda.max_memory_allocated() - before < points.nbytes
        np.testing.assert_allclose(means.cpu(), expected_means(source.cpu().numpy()), rtol=1e-5)
    with pytest.raises(ValueError, match="on the host, but points is a torch array on GPU 0"):
        kwb.nearest(source, source.cpu())


def test_cupy_arrays_are_used_on_the_current_stream():
    cupy = pytest.importorskip("cupy")
    source = cupy.asarray(cloud(1000))
    points, ballast = cupy.zeros_like(source), cupy.empty(1 << 30, "u1")
    kwb.mean_dist2(source)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        for _ in range(100):
            ballast.data.memset_async(1, ballast.size, stream)
        points.data.copy_from_device_async(source.data, source.nbytes, stream)
        means = kwb.mean_dist2(points)
        assert not stream.done
        np.testing.assert_allclose(means.get(), expected_means(source.get()), rtol=1e-5)


def whole_halves(*shape):
    """Their sums are exact in any order."""
    return np.random.default_rng(shape).integers(-3, 4, shape).astype("f2")


@pytest.mark.filterwarnings("ignore:.*(runs instead|fill the stages)")
def test_linear(xp):
    x, weight = whole_halves(2, 9, 24), whole_halves(10, 24)
    for variant in kwb.variants("matmul"):
        y = xp.get(kwb.linear(xp.put(x), xp.put(weight), variant=variant))
        assert y.dtype == np.float16
        np.testing.assert_array_equal(y, x @ weight.T)
    for few, layer in (x[0, 0], weight), (x[:0], weight), (x[..., :0], weight[:, :0]):
        y = xp.get(kwb.linear(xp.put(few), xp.put(layer)))
        np.testing.assert_array_equal(y, few @ layer.T, strict=True)


def test_linear_says_when_it_falls_back():
    x, weight = whole_halves(3, 7), whole_halves(7, 5).T
    with pytest.warns(RuntimeWarning, match="few_rows runs instead"):
        np.testing.assert_array_equal(kwb.linear(x, weight), x @ weight.T)


def test_linear_refuses_other_types_and_shapes():
    x, weight = whole_halves(3, 8), whole_halves(5, 8)
    with pytest.raises(TypeError, match="x must be float16, not float32"):
        kwb.linear(x.astype("f4"), weight)
    with pytest.raises(ValueError, match=r"x must have shape \[3, 5\], not \[3, 8\]"):
        kwb.linear(x, weight.T)
    with pytest.raises(ValueError, match=r"weight must have shape \[N, K\]"):
        kwb.linear(x, weight[0])
