"""A call of each function on tensors, for the tests that trace or capture them all."""

import numpy as np
from samples import GRID, batch, cloud, frustum, splats, torch_on

import kernel_workbook as kwb

torch = torch_on("cpu")


def charges(seed):
    cells = np.zeros((12, 2, 9), "u2")
    cells[:, 1, 8] = 100 * seed
    cells[3 : 6 + 4 * seed : 4, 0, 3] = 480
    return [cells]


def ragged(seed):
    return batch(2, 20, seed), batch(2, 5, seed + 7), np.array([20, 2 + seed])


def rig(seed):
    voxels, depth, context = frustum()
    return np.roll(voxels, seed, axis=2), depth + seed, context.astype("f2")


def pool_prepared(voxels, depth, context):
    prepared = kwb.prepare_voxels(voxels.long(), grid=GRID, keep_z=True)
    return kwb.voxel_pool(prepared, depth=depth, context=context)


def pool_backward(voxels, depth, context):
    grad = depth.new_ones(2, GRID[1], GRID[0], 7)
    return kwb.voxel_pool_backward(voxels, grad, depth=depth, context=context, grid=GRID)


# For each: the call, and its inputs for a seed of 0 or 1. They differ in all but their shapes.
FIXED_SIZE = {
    "rms_norm": (kwb.rms_norm, lambda seed: (cloud(5, seed), cloud(1)[0])),
    "add_rms_norm": (
        lambda x, weight: kwb.rms_norm(x, weight, residual=x, eps=0.5),
        lambda seed: (cloud(5, seed), cloud(1)[0]),
    ),
    "mean_dist2": (kwb.compat.distCUDA2, lambda seed: [cloud(40, seed)]),
    "nearest": (kwb.nearest, lambda seed: (cloud(40, seed), cloud(9, 5))),
    "k_nearest": (lambda p, q, lengths: kwb.k_nearest(p, q, 4, lengths=lengths), ragged),
    "Index": (lambda p, q, lengths: kwb.Index(p, lengths=lengths).nearest(q), ragged),
    "voxel_pool": (lambda v, d, c: kwb.voxel_pool(v, depth=d, context=c, grid=GRID), rig),
    "prepare_voxels": (pool_prepared, rig),
    "voxel_pool_backward": (pool_backward, rig),
    "linear": (
        kwb.linear,
        lambda seed: np.floor(4 * batch(2, 64, seed)).astype("f2").reshape(2, 8, 24),
    ),
}
WAITING = {
    "radius_search": (
        lambda p, q, lengths: kwb.radius_search(p, q, 0.4, lengths=lengths, query_lengths=[5, 3]),
        ragged,
    ),
    "tile_intersect": (
        lambda *arrays: kwb.tile_intersect(*arrays, image=(100, 60)),
        lambda seed: [each[seed] for each in splats()],
    ),
    "noisy_pads": (kwb.noisy_pads, charges),
    "find_clusters": (kwb.find_clusters, charges),
}
CALLS = FIXED_SIZE | WAITING


def inputs_of(name, device, seed=0):
    return tuple(torch.from_numpy(array).to(device) for array in CALLS[name][1](seed))


def assert_same(ours, expected):
    torch.testing.assert_close(ours, expected, equal_nan=True)
