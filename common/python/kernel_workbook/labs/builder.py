"""Builds the driver once, and each submission into a program of its own."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

from .. import building
from ..toolchain import BuildError, Toolchain
from .catalog import ROOT
from .files import printable
from .limits import MEGABYTE, Limits, run_limited
from .pinned_nvcc import pinned_folder
from .source import FILE_NAME, Source
from .spec import Lab, LabError
from .verdict import Problem, Rejected

# For each of nvcc's stages. All of cub/cub.cuh fits, on a slow core too.
_COMPILER_LIMITS = Limits(90, 1536 * MEGABYTE, 256 * MEGABYTE)
_NVCC_LIMITS = replace(_COMPILER_LIMITS, memory_bytes=None)  # it asks the driver about the card
# Budgets were counted for this card, and a mark must not depend on the grader's machine.
_CARD = "H100"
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
            _build(folder, "kwb_lab_job")  # the least that brings the settings up to date
        lists = _settings(folder)
        checking = folder if lists.get("is_pinned") == ["1"] else pinned_folder(folder)
        if build:
            _build(checking, "kwb_lab_driver")
        gpu = gpu_name() if use_gpu and "nvcc" in lists else None
        if gpu and build:
            _build(folder, "kwb_lab_timer")
        nvcc, timer = lists.get("nvcc", []), lists.get("timer", [])
        return cls(Toolchain.load(checking, _CARD), _settings(checking)["driver"], nvcc, timer, gpu)

    def program_of(self, text: str, folder: Path) -> Path:
        file = folder / FILE_NAME
        file.write_text(text, encoding="utf-8")
        prefix = _COMPILER_LIMITS.prefix({"TMPDIR": str(folder)})
        tools = replace(
            self.toolchain,
            compiler=[*prefix, *self.toolchain.compiler],
            linker=[*prefix, *self.toolchain.linker],
            library_sources=None,  # cuBLAS must earn no marks, and grading downloads nothing
        )
        seconds = _COMPILER_LIMITS.wall_seconds
        code = tools.compile(file, folder / "code.o", flags=["-w"], timeout=seconds, alone=True)
        return tools.link([code, *map(Path, self.driver)], folder / "checked", timeout=seconds)

    def observed(self, lab: Lab, source: Source, folder: Path) -> Path:
        try:
            return self.program_of(with_entry(lab, source), folder)
        except BuildError as error:
            text = _tidied(str(error), source, folder)
            if "the grader's call" in text:
                if own := re.search(r"\bsolve *\(", source.code):
                    text += "\n" + source.quote(own.string.count("\n", 0, own.start()) + 1)
                text += f"\nThe grader calls: void solve({lab.parameters}, cudaStream_t stream)"
            raise Rejected(Problem("compile", f"It does not compile.\n{text}")) from None

    def for_gpu(self, lab: Lab, source: Source, folder: Path) -> Path:
        (folder / FILE_NAME).write_text(with_entry(lab, source), encoding="utf-8")
        options = [*self.toolchain.flags, "-O3", "-arch=native", "-w", "-o", "timed"]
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


def _settings(folder: Path) -> dict[str, list[str]]:
    lines = (folder / "lab-toolchain.txt").read_text().splitlines()
    lists = {key: value.split(";") for key, _, value in (x.partition("=") for x in lines)}
    if lists.get("version") != ["1"]:
        raise LabError(f"{folder} belongs to another release of the workbook: delete it")
    return lists


def _build(folder: Path, target: str) -> None:
    try:
        building.build(folder, target)
    except BuildError as error:
        raise LabError(str(error)) from None
