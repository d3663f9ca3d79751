"""Gradients against PyTorch's own, and what training switches on: autocast and determinism."""

import copy

import pytest
from samples import GRID, batch, cells_of, cloud, frustum
from torch_calls import CALLS, assert_same, inputs_of, torch

import kernel_workbook as kwb

needs_operators = pytest.mark.skipif(torch.__version__ < "2.8", reason="needs PyTorch 2.8")


def leaves(device, *arrays):
    return [torch.from_numpy(array).to(device).requires_grad_() for array in arrays]


def gradients(result, inputs):
    """Of a loss that weighs every element differently. The padding's own gradient is not finite."""
    weights = torch.arange(1.0, result.numel() + 1, device=result.device).view(result.shape).sin()
    return torch.autograd.grad((weights * result**2).sum(), inputs)


def compiled(function):
    torch.compiler.reset()
    return torch.compile(function, fullgraph=True, backend="aot_eager")


@pytest.fixture(params=["eager", pytest.param("compiled", marks=needs_operators)])
def run(request):
    return compiled if request.param == "compiled" else lambda function: function


SEARCHES = {
    "nearest": (1, lambda p, q, **lengths: kwb.nearest(p, q, **lengths)),
    "k_nearest": (4, lambda p, q, **lengths: kwb.k_nearest(p, q, 4, **lengths)),
    "Index": (
        4,
        lambda p, q, lengths, **of_q: kwb.Index(p, lengths=lengths).k_nearest(q, 4, **of_q),
    ),
}


@pytest.mark.parametrize("name", SEARCHES)
def test_distances_in_a_batch_that_is_padded_with_nan(name, run, device):
    k, search = SEARCHES[name]
    lengths, asked = [20, 2, 0], [4, 6, 6]
    points, queries = batch(3, 20), batch(3, 6, seed=1)
    points[1, 2:] = points[2] = queries[0, 4:] = float("nan")
    inputs = points, queries = leaves(device, points, queries)
    expected = torch.zeros(3, 6, k, device=device)
    for sample, (length, count) in enumerate(zip(lengths, asked, strict=True)):
        apart = queries[sample, :count, None] - points[sample, :length]
        expected[sample, :count, :length] = apart.square().sum(-1).sort().values[:, :k]
    _, dist2 = run(lambda p, q: search(p, q, lengths=lengths, query_lengths=asked))(*inputs)
    ours = gradients(dist2, inputs)
    assert all(each.isfinite().all() and each.any() for each in ours)
    assert_same(ours, gradients(expected, inputs))


@pytest.mark.parametrize(("count", "asked"), [(0, 3), (3, 0)])
def test_distances_in_an_empty_cloud(count, asked, device):
    inputs = leaves(device, cloud(count), cloud(asked))
    for _, dist2 in kwb.nearest(*inputs), kwb.k_nearest(*inputs, 2):
        assert_same(gradients(dist2, inputs), [torch.zeros_like(each) for each in inputs])


def test_second_derivatives_of_a_distance(device):
    inputs = points, queries = leaves(device, cloud(20), cloud(6, seed=1))

    def twice(dist2):
        (first,) = torch.autograd.grad(dist2.square().sum(), queries, create_graph=True)
        return gradients(first, inputs)

    expected = (queries[:, None] - points).square().sum(-1).min(1).values
    assert_same(twice(kwb.nearest(*inputs)[1]), twice(expected))


def test_an_index_serves_many_backward_passes(device):
    points, queries = leaves(device, cloud(20), cloud(6, seed=1))
    trees = kwb.Index(points)
    expected = gradients(kwb.nearest(points, queries)[1], [points, queries])
    for _ in range(2):
        assert_same(gradients(trees.nearest(queries)[1], [points, queries]), expected)


def test_a_copy_of_an_index_does_not_cut_the_gradient(device):
    points, queries = leaves(device, cloud(20), cloud(6, seed=1))
    trees = kwb.Index(points)
    expected = gradients(trees.nearest(queries)[1], points)
    assert_same(gradients(copy.copy(trees).nearest(queries)[1], points), expected)
    with pytest.raises(RuntimeError, match="deepcopy"):  # as for any tensor that is no leaf
        copy.deepcopy(trees)


@needs_operators
@pytest.mark.filterwarnings("ignore:.*performance drop")
def test_gradients_for_each_sample_by_torch_func(device):
    voxels, depth, context = rig_on(device, "float32", "float32")

    def loss(points):
        searched = kwb.Index(points).k_nearest(points.flip(1), 2)[1].sum() + kwb.mean_dist2(points)
        pooled = kwb.voxel_pool(voxels, depth=depth * points[0, 0], context=context, grid=GRID)
        return searched.sum() + pooled.square().mean()

    (clouds,) = leaves(device, batch(3, 12))
    expected = torch.autograd.grad(sum(map(loss, clouds)), clouds)[0]
    assert_same(torch.func.grad(loss)(clouds[0]), expected[0])
    assert_same(torch.vmap(torch.func.grad(loss))(clouds), expected)


def test_a_jacobian_in_one_pass(device):
    points, queries = leaves(device, cloud(20), cloud(6, seed=1))
    jacobians = [
        torch.autograd.functional.jacobian(
            lambda x: kwb.nearest(x, queries)[1], points, vectorize=v
        )
        for v in (True, False)
    ]
    assert_same(*jacobians)


@pytest.mark.parametrize("count", [3, 30])
def test_mean_dist2(count, run, device):
    (points,) = leaves(device, cloud(count))
    dist2 = (points[:, None] - points).square().sum(-1).sort().values
    expected = gradients(dist2[:, 1:4].mean(1), points)
    assert_same(gradients(run(kwb.mean_dist2)(points), points), expected)


def test_mean_dist2_of_duplicates_and_of_a_point_that_is_not_finite(device):
    points = cloud(7)
    points[:6], points[6] = points[0], float("nan")
    (points,) = leaves(device, points)
    assert_same(gradients(kwb.mean_dist2(points), points)[0], torch.zeros_like(points))


def pool_by_index_put(voxels, depth, context):
    inside, cells = cells_of(voxels.cpu().numpy())
    features = (depth.float()[..., None] * context.float()[:, :, None])[torch.from_numpy(inside)]
    cells = [torch.from_numpy(each).long().to(depth.device) for each in cells]
    return features.new_zeros(2, GRID[1], GRID[0], 7).index_put(cells, features, accumulate=True)


def rig_on(device, *types):
    voxels, *factors = (torch.from_numpy(array).to(device) for array in frustum())
    typed = zip(factors, types, strict=True)
    return voxels, *(each.to(getattr(torch, name)).requires_grad_() for each, name in typed)


@pytest.mark.parametrize(
    "types", ["float32 float16", "float32 bfloat16", "bfloat16 bfloat16", "float16 bfloat16"]
)
def test_pooling_of_each_pair_of_types(types, device):
    voxels, depth, context = rig_on(device, *types.split())
    pooled = kwb.voxel_pool(voxels, depth=depth, context=context, grid=GRID)
    expected = pool_by_index_put(voxels, depth, context)
    assert_same(pooled, expected)
    assert_same(gradients(pooled, [depth, context]), gradients(expected, [depth, context]))


def test_pooling_of_a_prepared_rig(run, device):
    voxels, depth, context = rig_on(device, "float32", "float32")
    rig = kwb.prepare_voxels(voxels.long(), grid=GRID, keep_z=True)
    expected = gradients(pool_by_index_put(voxels, depth, context), [depth, context])
    for pool in (
        lambda d, c: kwb.voxel_pool(rig, depth=d, context=c),
        lambda d, c: kwb.voxel_pool(rig, d[..., None] * c[:, :, None]),
    ):
        assert_same(gradients(run(pool)(depth, context).sum(1), [depth, context]), expected)


def test_pooling_keeps_no_features_for_its_gradient():
    voxels, depth, _ = rig_on("cpu", "bfloat16", "float32")
    pooled = kwb.voxel_pool(voxels, depth[..., None], grid=GRID)
    assert [each.dtype for each in pooled.grad_fn.saved_tensors] == [torch.int32]
    assert gradients(pooled, depth)[0].dtype == torch.bfloat16


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_deterministic_algorithms_select_sorted_gather(dtype, device):
    generator = torch.Generator().manual_seed(0)
    voxels = torch.randint(2, (1, 3000, 3), generator=generator).to(device)
    features = torch.randn(1, 3000, 8, generator=generator)
    features = (features * 4 ** features.flip(1)).to(device, getattr(torch, dtype))
    expected = kwb.voxel_pool(voxels, features, grid=GRID, variant="sorted_gather")
    assert not torch.equal(kwb.voxel_pool(voxels, features, grid=GRID), expected)
    torch.use_deterministic_algorithms(True)
    try:
        assert torch.equal(kwb.voxel_pool(voxels, features, grid=GRID), expected)
    finally:
        torch.use_deterministic_algorithms(False)


@needs_operators
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_autocast_widens_coordinates(dtype, run, device):
    points, weight = leaves(device, cloud(20), cloud(3, seed=1))

    def loss(widen):
        with torch.autocast(device, getattr(torch, dtype)):
            moved = widen(points @ weight)
            _, to_trees = kwb.Index(moved).k_nearest(points, 2)
            return kwb.nearest(points, moved)[1] + kwb.mean_dist2(moved) + to_trees.sum(1)

    ours, expected = run(lambda: loss(lambda x: x))(), loss(torch.Tensor.float)
    assert_same(ours, expected)
    found, wanted = gradients(ours, weight), gradients(expected, weight)
    torch.testing.assert_close(found, wanted, rtol=0.05, atol=0.02 * wanted[0].abs().max().item())


@pytest.mark.filterwarnings("ignore:.*(runs instead|fill the stages)")
@pytest.mark.parametrize("name", ["rms_norm", "add_rms_norm", "linear", "voxel_pool_backward"])
def test_what_has_no_gradient_runs_forward_and_then_says_so(name, run, device):
    function, inputs = CALLS[name][0], inputs_of(name, device)
    expected = function(*inputs)
    inputs[1].requires_grad_()
    results = run(function)(*inputs)
    assert_same(results, expected)
    with pytest.raises(RuntimeError, match=f"{name.removeprefix('add_')} has no gradient"):
        results[-1].sum().backward()


def test_a_tangent_is_not_dropped():
    points = torch.from_numpy(cloud(9))
    with (
        torch.autograd.forward_ad.dual_level(),
        pytest.raises(RuntimeError, match="nearest has no forward-mode derivative"),
    ):
        kwb.nearest(points, torch.autograd.forward_ad.make_dual(points, points))
