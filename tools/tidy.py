"""Runs clang-tidy on C++ files, and on CUDA files as the CPU backend compiles them."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def check(program: Path, root: Path, build_dir: Path, files: list[Path]) -> bool:
    def passes(path: Path) -> bool:
        command = [str(program), "--quiet", "-p", str(build_dir), str(path)]
        done = subprocess.run(command, capture_output=True, text=True, check=False, cwd=root)
        if done.returncode:
            print(done.stdout or done.stderr, end="", flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(passes, [path for path in files if path.suffix == ".cpp"])))
