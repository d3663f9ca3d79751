"""`./kwb inspect FILE.cu`: build a stand-alone CUDA program for the CPU backend and observe it.

toolchain = Toolchain.load(build_folder)
program = toolchain.build([Path("mine.cu")], work_folder)
result = run_program(program, ["1000"], timeout=60)
result.hazards, result.report["kernels"], result.stdout
"""

from __future__ import annotations

import argparse
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

Flavour = Literal["cpu", "observed"]

TOOLCHAIN_VERSION = 1
ALL_THREADS = 2**63

# What compilers say when source needs a part of CUDA that the CPU backend lacks.
_CUDA_NAME = r"(?:__|cu|CU|nv|thrust|cub|tex|surf|wmma|atomic|cooperative_groups)[\w:/.]*"
_MISSING = [
    re.compile(pattern)
    for pattern in (
        r"fatal error: '?not supported by the CPU backend: ([\w/.]+)",
        rf"error: '({_CUDA_NAME})' (?:was not declared|has not been declared|does not name a)",
        rf"error: there are no arguments to '({_CUDA_NAME})'",
        rf"error: (?:use of undeclared identifier|unknown type name) '({_CUDA_NAME})'",
        r"error: '(\w+)' is not a member of '(?:cub|cg|cooperative_groups)\b",
        r"error: no (?:member|template|type) named '(\w+)' in namespace '(?:cub|coop)",
        r"error: (?:impossible|invalid \w+|inconsistent operand) constraints? .*?(asm)",
        r"[Ee]rror: (?:no such|invalid) (instruction)",
    )
]


class BuildError(Exception):
    """The source could not be built. The message is for the user."""


@dataclass(frozen=True)
class Toolchain:
    """How the build folder compiles CUDA source as C++."""

    compiler: list[str]
    translator: list[str]
    flags: list[str]
    lockstep_flags: list[str]
    observed_flags: list[str]
    cpu_libraries: list[str]
    observed_libraries: list[str]

    @classmethod
    def load(cls, build_folder: Path | None = None) -> Toolchain:
        """Reads a folder where kwb_runtime_observed is built; KWB_BUILD_DIR by default."""
        folder = build_folder or Path(os.environ.get("KWB_BUILD_DIR", "build"))
        try:
            lines = (folder / "cpu-toolchain.txt").read_text().splitlines()
        except OSError:
            lines = []
        lists = {key: value.split(";") for key, _, value in (x.partition("=") for x in lines)}
        if lists.pop("version", None) != [str(TOOLCHAIN_VERSION)] or not (
            Path(lists["translator"][0]).exists()
        ):
            raise BuildError(
                f"{folder} holds no CPU backend: run `./kwb build kwb_runtime_observed`."
            )
        return cls(**lists)

    def compile(
        self,
        source: Path,
        output: Path,
        flavour: Flavour = "observed",
        include_folders: Sequence[Path] = (),
        flags: Sequence[str] = (),
        timeout: float | None = None,
    ) -> Path:
        """Compiles one .cu or .cpp file to the object file `output`."""
        includes = [f"-I{folder.absolute()}" for folder in include_folders]
        translated = output.with_name(output.name + ".cpp")
        _call([*self.translator, source, translated, *includes, *self.lockstep_flags], timeout)
        own = self.observed_flags if flavour == "observed" else ["-O2", f"@{translated}.flags"]
        command = [*self.compiler, *self.flags, *own, *includes, *flags]
        _call([*command, "-iquote", source.parent, "-c", translated, "-o", output], timeout)
        return output

    def link(
        self,
        objects: Sequence[Path],
        output: Path,
        flavour: Flavour = "observed",
        timeout: float | None = None,
    ) -> Path:
        """Links object files and static libraries, which were compiled for `flavour`."""
        libraries = self.observed_libraries if flavour == "observed" else self.cpu_libraries
        folders = {Path(name).parent for name in libraries if ".so" in Path(name).suffixes}
        search = [f"-Wl,-rpath,{folder}" for folder in sorted(folders)]
        _call([*self.compiler, *objects, *libraries, *search, "-o", output], timeout)
        return output

    def build(
        self,
        sources: Sequence[Path],
        folder: Path,
        flavour: Flavour = "observed",
        include_folders: Sequence[Path] = (),
        flags: Sequence[str] = (),
        timeout: float | None = None,
    ) -> Path:
        """Compiles and links `sources` in `folder`, and returns the program."""
        objects = [
            self.compile(
                source, folder / f"{number}-{flavour}.o", flavour, include_folders, flags, timeout
            )
            for number, source in enumerate(sources)
        ]
        return self.link(objects, folder / f"{sources[0].stem}-{flavour}", flavour, timeout)


def _call(command: Sequence[str | Path], timeout: float | None) -> None:
    try:
        done = subprocess.run(
            command,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            env={**os.environ, "LC_ALL": "C"},
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BuildError(str(error)) from error
    if done.returncode != 0:
        raise BuildError(done.stderr.rstrip() + _diagnosis(done.stderr))


def _diagnosis(errors: str) -> str:
    if "undefined reference to `main'" in errors:
        return "\n\nThe program has no main(). Write one that launches the kernel."
    found = (name for pattern in _MISSING for name in pattern.findall(errors))
    names = dict.fromkeys("inline PTX" if x in {"asm", "instruction"} else x for x in found)
    if not names:
        return ""
    return (
        f"\n\nUnless misspelt, not supported by the CPU backend: {', '.join(names)}."
        "\ndocs/cpu-backend.md lists what is."
    )


@dataclass(frozen=True)
class Result:
    """One run. `report` is as docs/inspect.md describes, and empty if the program wrote none."""

    status: int  # minus the signal's number if one ended it
    timed_out: bool
    stdout: str
    stderr: str
    report: dict[str, Any]
    text: str  # the report for a terminal

    @property
    def hazards(self) -> list[dict[str, Any]]:
        return list(self.report.get("hazards", []))


def run_program(
    program: Path,
    arguments: Sequence[str] = (),
    seed: int | None = None,
    timeout: float | None = None,
    all_blocks: bool = False,
    capture: bool = True,
) -> Result:
    """Runs a program of either flavour. Without `capture` it keeps the terminal."""
    with tempfile.TemporaryDirectory(prefix="kwb-report-") as folder:
        json_file, text_file = Path(folder, "report.json"), Path(folder, "report.txt")
        environment = {
            **os.environ,
            "KWB_INSPECT_JSON": str(json_file),
            "KWB_INSPECT_TEXT": str(text_file),
            "KWB_SEED": "" if seed is None else str(seed),
        }
        if all_blocks:
            environment["KWB_INSPECT_THREADS"] = str(ALL_THREADS)
        try:
            done = subprocess.run(
                [program.absolute(), *arguments],
                stdin=subprocess.DEVNULL if capture else None,
                capture_output=capture,
                timeout=timeout,
                env=environment,
                check=False,
            )
        except subprocess.TimeoutExpired as late:
            return Result(-signal.SIGKILL, True, _text(late.stdout), _text(late.stderr), {}, "")
        reported = text_file.exists()  # written last
        return Result(
            done.returncode,
            False,
            _text(done.stdout),
            _text(done.stderr),
            json.loads(json_file.read_bytes()) if reported else {},
            _text(text_file.read_bytes()) if reported else "",
        )


def _text(output: bytes | None) -> str:
    return (output or b"").decode(errors="replace")


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**64:
        raise argparse.ArgumentTypeError(f"'{text}' is no whole number from 0 up")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="./kwb inspect",
        usage="%(prog)s FILE.cu [FILE ...] [OPTION ...] [-- ARGUMENT ...]",
        description="Runs a CUDA program without a GPU, and shows its memory traffic and hazards.",
        epilog="Arguments after -- go to the program. Exit status: 1 for a hazard or if the "
        "program fails, 2 if it cannot be built. More in docs/inspect.md.",
    )
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE.cu", help="the source, with a main()")
    add("--json", type=Path, metavar="FILE", help="save the counts and hazards")
    add("--seed", type=_seed, metavar="N", help="let lanes take turns in a random order")
    add("--all-blocks", action="store_true", help="count every block of a large launch")
    add("--run-only", action="store_true", help="just run it, at full speed on all cores")
    add("-I", dest="folders", action="append", default=[], type=Path, metavar="FOLDER")
    add("-D", dest="macros", action="append", default=[], metavar="NAME[=VALUE]")
    return parser


def _save(report: dict[str, Any], file: Path) -> None:
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        draft.write_text(json.dumps(report) + "\n")
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def _inspect(options: argparse.Namespace, arguments: list[str]) -> int:
    if any(b"__CUDA_ARCH__" in file.read_bytes() for file in options.files):
        print("Note: __CUDA_ARCH__ is undefined here, so its fallback code runs.", file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix="kwb-inspect-") as folder:
        program = Toolchain.load().build(
            options.files,
            Path(folder),
            "cpu" if options.run_only else "observed",
            options.folders,
            # nvcc's host pass accepts some old code that C++20 does not.
            ["-w", "-fpermissive", *(f"-D{macro}" for macro in options.macros)],
        )
        result = run_program(
            program, arguments, options.seed, all_blocks=options.all_blocks, capture=False
        )
    if result.text:
        print(f"\n{result.text}", end="", flush=True)
    if result.status < 0:
        print(f"The program was ended: {signal.strsignal(-result.status)}.", file=sys.stderr)
    elif result.status > 0:
        print(f"The program's own exit status was {result.status}.", file=sys.stderr)
    if options.json and result.report:
        _save(result.report, options.json)
    return 1 if result.hazards or result.status != 0 else 0


def main(argv: list[str]) -> int:
    split = argv.index("--") if "--" in argv else len(argv)
    parser = _parser()
    options = parser.parse_intermixed_args(argv[:split])
    for file in options.files:
        if not file.is_file():
            parser.error(f"there is no file {file}")
    if options.json:
        if options.run_only:
            parser.error("--run-only counts nothing, so it writes no --json")
        if options.json.is_dir() or not options.json.parent.is_dir():
            parser.error(f"cannot write {options.json}")
        if any(options.json.resolve() == file.resolve() for file in options.files):
            parser.error(f"--json would overwrite {options.json}")
    try:
        return _inspect(options, argv[split + 1 :])
    except (BuildError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
