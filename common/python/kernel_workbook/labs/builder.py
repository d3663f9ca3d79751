"""Builds the driver once, and each submission into a program of its own."""

import fcntl
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from ..inspect_file import BuildError, Toolchain
from .catalog import ROOT
from .files import printable
from .limits import MEGABYTE, Limits, run_limited
from .source import Source
from .spec import Lab, LabError
from .verdict import Problem, Rejected

FILE_NAME = "submission.cu"

_COMPILER_LIMITS = Limits(30, 1536 * MEGABYTE, 256 * MEGABYTE)
_NVCC_LIMITS = replace(_COMPILER_LIMITS, cpu_seconds=60, memory_bytes=None)
_MOST_ERROR_LINES = 25


def with_entry(lab: Lab, source: Source) -> str:
    """The source, and after it the function that the driver calls."""
    casts = [
        f"static_cast<{x.type}>(a[{i}])" if x.is_array else f"*static_cast<{x.type}*>(a[{i}])"
        for i, x in enumerate(lab.signature)
    ]
    return (
        f'{source.text}\n\n#line 1 "the grader\'s call"\n'
        f"void kwb_lab_entry(void* const* a, cudaStream_t s) {{ solve({', '.join(casts)}, s); }}\n"
    )


def gpu_name() -> str | None:
    if not shutil.which("nvidia-smi"):
        return None
    query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    done = subprocess.run(query, capture_output=True, text=True, check=False)
    return done.stdout.splitlines()[0] if done.returncode == 0 and done.stdout.strip() else None


@dataclass(frozen=True)
class Builder:
    toolchain: Toolchain
    driver: list[str]
    nvcc: list[str]
    timer: list[str]
    gpu: str | None  # the card's name, if submissions are to be timed

    @classmethod
    def prepare(cls, use_gpu: bool = True, build: bool = True) -> "Builder":
        folder = Path(os.environ.get("KWB_BUILD_DIR", ROOT / "build"))
        if not (folder / "CMakeCache.txt").exists():
            raise LabError(f"{folder} is not configured: run this through ./kwb")
        if build:
            _build(folder, "kwb_lab_driver")
        lines = (folder / "lab-toolchain.txt").read_text().splitlines()
        lists = {key: value.split(";") for key, _, value in (x.partition("=") for x in lines)}
        if lists.get("version") != ["1"]:
            raise LabError(f"{folder} belongs to another release of the workbook: delete it")
        gpu = gpu_name() if use_gpu and "nvcc" in lists else None
        if gpu and build:
            _build(folder, "kwb_lab_timer")
        nvcc, timer = lists.get("nvcc", []), lists.get("timer", [])
        return cls(Toolchain.load(folder), lists["driver"], nvcc, timer, gpu)

    def observed(self, lab: Lab, source: Source, folder: Path) -> Path:
        file = folder / FILE_NAME
        file.write_text(with_entry(lab, source), encoding="utf-8")
        prefix = _COMPILER_LIMITS.prefix({"TMPDIR": str(folder)})
        tools = replace(
            self.toolchain,
            compiler=[*prefix, *self.toolchain.compiler],
            translator=[*prefix, *self.toolchain.translator],
        )
        seconds = _COMPILER_LIMITS.wall_seconds
        flags = ["-w", "-fmax-errors=4"]
        try:
            code = tools.compile(file, folder / "submission.o", flags=flags, timeout=seconds)
            return tools.link([code, *map(Path, self.driver)], folder / "checked", timeout=seconds)
        except BuildError as error:
            text = _tidied(str(error), source, folder)
            if "the grader's call" in text:
                text += f"\nThe grader calls: void solve({lab.parameters}, cudaStream_t stream)"
            raise Rejected(Problem("compile", f"It does not compile.\n{text}")) from None

    def for_gpu(self, lab: Lab, source: Source, folder: Path) -> Path:
        (folder / FILE_NAME).write_text(with_entry(lab, source), encoding="utf-8")
        # The CPU backend's header brings these along, so a submission may have left them out.
        headers = [
            f"--pre-include={name}" for name in ("assert.h", "float.h", "stdint.h", "stdio.h")
        ]
        options = ["-std=c++20", "-O3", "-arch=native", "-w", *headers, "-o", "timed"]
        command = [*self.nvcc, *options, FILE_NAME, *self.timer]
        ending = run_limited(command, folder, _NVCC_LIMITS, {"TMPDIR": str(folder)})
        if ending.status != 0:
            text = _tidied(ending.printed, source, folder)
            raise Rejected(Problem("compile", f"nvcc does not compile it.\n{text}"))
        return folder / "timed"


def _tidied(errors: str, source: Source, folder: Path) -> str:
    errors = re.sub(rf"(?:{re.escape(str(folder))}/)?{FILE_NAME}", lambda _: source.name, errors)
    lines = [line[:200] for line in printable(errors.replace(f"{folder}/", "")).splitlines()]
    if len(lines) > _MOST_ERROR_LINES:
        lines[_MOST_ERROR_LINES - 3 : -2] = ["..."]
    return "\n".join(lines)


def _build(folder: Path, target: str) -> None:
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(min(8, len(os.sched_getaffinity(0))))
    command = ["cmake", "--build", str(folder), "--parallel", jobs, "--target", target]
    first_time = not (folder / "common" / "labs" / f"lib{target}.a").exists()
    if first_time:
        print("kwb: building the grader, which is needed once", file=sys.stderr, flush=True)
    # The same lock as ./kwb's, so that two commands never build in one folder at once.
    with (folder / "kwb-configured").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        output = sys.__stderr__ if first_time else subprocess.PIPE
        done = subprocess.run(command, stdout=output, stderr=output, text=True, check=False)
    if done.returncode != 0:
        raise LabError(f"{done.stdout or ''}{done.stderr or ''}the grader could not be built")
