"""The code of docs/pytorch.md does its jobs."""

import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from samples import GRID, batch, cloud, frustum, splats
from torch_calls import assert_same, torch

import kernel_workbook as kwb

PAGE = Path(__file__).parents[3] / "docs/pytorch.md"


@pytest.fixture(scope="module")
def page():
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.S)), names)
    return SimpleNamespace(**names)


@pytest.fixture
def put(device):
    return lambda array: torch.as_tensor(array, device=device)


def test_scan_matching(page, put):
    target = put(cloud(300))
    turn = torch.matrix_exp(put([[0, 0.08, 0], [-0.08, 0, 0.03], [0, -0.03, 0]]))
    scan = target[::2] @ turn + 0.02
    torch.testing.assert_close(page.match(scan, target), target[::2], atol=1e-4, rtol=0)


def test_scan_matching_skips_holes_and_has_a_gradient(page, put):
    target = put(cloud(60))
    scan = torch.cat([target + 0.001, put([[np.nan] * 3])]).requires_grad_()
    matched = page.match(scan, target, rounds=2)
    torch.testing.assert_close(matched, target, atol=1e-4, rtol=0)
    assert torch.autograd.grad(matched.square().sum(), scan)[0].isfinite().all()


def test_outlier_removal(page, put):
    points = put(np.concatenate([cloud(300), 9 * np.eye(3, dtype="f4")]))
    assert_same(page.without_outliers(points), points[:300])


@pytest.mark.parametrize("count", [300, 10])
def test_outlier_removal_with_a_hole_or_few_points(page, put, count):
    points = put(np.concatenate([cloud(count), [[9, 0, 0], [np.nan, 0, 0]]], dtype="f4"))
    assert_same(page.without_outliers(points), points[:count])


def test_chamfer_loss(page, put):
    a, b = put(batch(2, 30)).requires_grad_(), put(batch(2, 20, seed=1))
    pairs = [torch.cdist(a[0], b[0, :7]) ** 2, torch.cdist(a[1, :11], b[1]) ** 2]
    expected = sum(each.amin(0).mean() + each.amin(1).mean() for each in pairs) / 2
    loss = page.chamfer(a, b, [30, 11], put([7, 20]))
    assert_same(loss, expected)
    assert_same(torch.autograd.grad(loss, a), torch.autograd.grad(expected, a))


def test_chamfer_loss_leaves_out_an_empty_cloud(page, put):
    a, b = put(batch(2, 30)).requires_grad_(), put(batch(2, 20, seed=1))
    loss, expected = page.chamfer(a, b, [30, 0]), page.chamfer(a[:1], b[:1])
    assert_same(loss, expected)
    assert_same(torch.autograd.grad(loss, a), torch.autograd.grad(expected, a))


def test_training_under_autocast(page, put, device):
    torch.manual_seed(0)
    voxels, _, pixels = map(put, frustum())
    head, rig = torch.nn.Linear(7, 3 + 2).to(device), kwb.prepare_voxels(voxels, grid=GRID)
    wanted = kwb.voxel_pool(voxels, torch.ones(*voxels.shape[:-1], 2, device=device), grid=GRID)
    optimizer = torch.optim.SGD(head.parameters(), lr=0.1)
    losses = [page.train_step(head, optimizer, rig, pixels, 3, wanted) for _ in range(20)]
    assert losses[-1] < losses[0] / 4


@pytest.mark.parametrize("packed", [False, True])
def test_gsplat(page, put, packed):
    """It sorts pairs by image, tile and depth, and takes where each tile's pairs begin."""
    means, radii, depths = (each.reshape(60, -1).squeeze() for each in splats())
    image_ids = np.arange(60) // 30
    first = np.floor((means - radii) / 16).clip(0, (7, 4)).astype(int)
    last = np.ceil((means + radii) / 16).clip(0, (7, 4)).astype(int)
    pairs = sorted(
        (image_ids[gaussian] * 28 + row * 7 + column, depths[gaussian], gaussian)
        for gaussian in np.flatnonzero((radii > 0).all(1))
        for row in range(first[gaussian, 1], last[gaussian, 1])
        for column in range(first[gaussian, 0], last[gaussian, 0])
    )
    tiles, _, ids = np.array(pairs, "i4").T
    offsets = np.searchsorted(tiles, np.arange(56)).astype("i4").reshape(2, 4, 7)
    given = [put(each) for each in ((means, radii, depths) if packed else splats())]
    given[0].requires_grad_()
    found = page.intersect(*given, 100, 60, 16, 2, put(image_ids) if packed else None)
    assert_same(found, (put(offsets), put(ids.copy())))


def test_bevfusion(page, put):
    """It pools into [B, C, Z, X, Y], and joins the levels along the channels."""
    voxels, depth, context = frustum()
    voxels[voxels < 0] = 9  # it rounds towards zero, so those would be inside
    features = depth[..., None] * context[:, :, None]
    expected = np.zeros((2, 7, GRID[2], *GRID[:2]), "f4")
    for point in np.ndindex(depth.shape):
        if (voxels[point] < GRID).all():
            x, y, z = voxels[point]
            expected[point[0], :, z, x, y] += features[point]
    model = SimpleNamespace(dx=put([0.5, 0.5, 4]), bx=put([-1.25, -1, 0]), nx=put(GRID))
    pooled = page.bev_pool(model, model.bx + put(voxels) * model.dx, put(features))
    assert_same(pooled, torch.cat(put(expected).unbind(2), 1))
