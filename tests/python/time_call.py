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
    times = []
    for _ in range(51):
        evictor.sum()
        torch.cuda.synchronize()
        start = time.perf_counter()
        kwb.mean_dist2(points)
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    print(f"{name}: {statistics.median(times) * 1e3:.3f} ms")
