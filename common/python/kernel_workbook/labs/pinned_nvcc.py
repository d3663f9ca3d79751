"""Predicted times change with the compiler, and a mark must not. So checks use one nvcc."""

import re
import subprocess
import sys
from pathlib import Path

from .catalog import ROOT

_INHERITED = r"^(CMAKE_GENERATOR|CMAKE_CXX_COMPILER|CMAKE_PREFIX_PATH):\w+=(.*)"


def pinned_folder(build_folder: Path) -> Path:
    """A second build folder, for a first whose nvcc is another. Failing that, the first."""
    folder = build_folder / "pinned"
    if (folder / "lab-toolchain.txt").exists():
        return folder
    print("kwb: fetching the nvcc that the labs are marked with", file=sys.stderr, flush=True)
    cache = (build_folder / "CMakeCache.txt").read_text(errors="replace")
    options = [f"-D{name}={value}" for name, value in re.findall(_INHERITED, cache, re.M)]
    options += ["-DCMAKE_BUILD_TYPE=Release", f"-DPython_EXECUTABLE={sys.executable}"]
    options += ["-DKWB_PINNED_NVCC=ON", "-DKWB_CUDA=OFF", "-DKWB_BUILD_TESTS=OFF"]
    command = ["cmake", "-S", str(ROOT), "-B", str(folder), *options]
    if subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode == 0:
        return folder
    print("kwb: going on with your nvcc, so predicted times and marks may differ", file=sys.stderr)
    return build_folder
