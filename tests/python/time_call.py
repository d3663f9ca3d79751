"""Times calls from Python, to set beside the programs' `bench`: time_call.py WORKLOADS_DIR

The folder has uniform-1m/ and garden-1m/, each with points.npy and queries.npy, and splats-1m/.
"""

import statistics
import sys
import time
from functools import partial
from pathlib import Path

import cupy
import numpy as np
import torch

import kernel_workbook as kwb

evictor = torch.ones(3 * torch.cuda.get_device_properties().L2_cache_size // 4, device="cuda")


def report(name, call):
    by_events, by_clock, to_return = [], [], []
    for _ in range(51):
        # As the benchmark times it: between events, behind a flush of L2.
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        evictor.sum()
        start.record()
        call()
        stop.record()
        evictor.sum()
        torch.cuda.synchronize()
        by_events.append(start.elapsed_time(stop))

        # From an idle card until the host has the answer.
        began = time.perf_counter()
        call()
        to_return.append((time.perf_counter() - began) * 1e3)
        torch.cuda.synchronize()
        by_clock.append((time.perf_counter() - began) * 1e3)
    events, clock, returned = map(statistics.median, (by_events, by_clock, to_return))
    print(
        f"{name}: {events:.3f} ms between events, {clock:.3f} ms by the host's clock, "
        f"of which {returned:.3f} until it returns"
    )


def replay_of(call):
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        call()
    return graph.replay


for workload in "uniform-1m", "garden-1m":
    host = [np.load(Path(sys.argv[1], workload, f"{name}.npy")) for name in ("points", "queries")]
    for library, put in ("PyTorch", lambda a: torch.from_numpy(a).cuda()), ("CuPy", cupy.asarray):
        points, queries = map(put, host)
        for name, call in {
            "mean_dist2": partial(kwb.mean_dist2, points),
            "k_nearest, k = 16": partial(kwb.k_nearest, points, queries, 16),
            "Index.k_nearest, k = 16": partial(kwb.Index(points).k_nearest, queries, 16),
        }.items():
            report(f"{workload}, {library}, {name}", call)

points, queries = torch.rand(2, 32, 1024, 3, device="cuda")
search = partial(kwb.k_nearest, points, queries, 16)
report("32 x 1,024, k_nearest, k = 16", search)
report("32 x 1,024, cdist and topk", lambda: torch.cdist(queries, points).topk(16, largest=False))
learned = queries.clone().requires_grad_()
report("32 x 1,024, queries that need a gradient", partial(kwb.k_nearest, points, learned, 16))
report("32 x 1,024, in a CUDA graph", replay_of(search))

files = (Path(sys.argv[1], "splats-1m", f"{name}.npy") for name in ("means2d", "radii", "depths"))
intersect = partial(kwb.tile_intersect, *(torch.from_numpy(np.load(file)).cuda() for file in files))
report("splats-1m, tile_intersect on the default stream", intersect)
with torch.cuda.stream(torch.cuda.Stream()):
    report("splats-1m, tile_intersect on another stream", intersect)
