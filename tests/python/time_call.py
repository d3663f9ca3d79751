"""Times mean_dist2 from Python, to set beside `kwb-knn bench`: time_call.py points.npy"""

import statistics
import sys
import time

import cupy
import numpy as np
import torch

import kernel_workbook as kwb

host = np.load(sys.argv[1])
evictor = torch.ones(3 * torch.cuda.get_device_properties().L2_cache_size // 4, device="cuda")
for name, points in ("PyTorch", torch.from_numpy(host).cuda()), ("CuPy", cupy.asarray(host)):
    by_events, by_clock = [], []
    for _ in range(51):
        # As the benchmark times it: between events, behind a flush of L2.
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        evictor.sum()
        start.record()
        kwb.mean_dist2(points)
        stop.record()
        evictor.sum()
        torch.cuda.synchronize()
        by_events.append(start.elapsed_time(stop))

        # From an idle card until the host has the answer.
        began = time.perf_counter()
        kwb.mean_dist2(points)
        torch.cuda.synchronize()
        by_clock.append((time.perf_counter() - began) * 1e3)
    events, clock = map(statistics.median, (by_events, by_clock))
    print(f"{name}: {events:.3f} ms between events, {clock:.3f} ms by the host's clock")
