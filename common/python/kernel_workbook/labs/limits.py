"""Runs a command under limits. They contain accidents, and are no defence against an attack."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

MEGABYTE = 1 << 20
_KEPT_VARIABLES = ("PATH", "LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES")
_SHOWN_BYTES = 3000


@dataclass(frozen=True)
class Limits:
    cpu_seconds: int  # not the clock's, so that a busy machine changes no mark
    memory_bytes: int | None
    file_bytes: int

    @property
    def wall_seconds(self) -> int:
        """For a process that sleeps."""
        return 10 * self.cpu_seconds

    def prefix(self, variables: Mapping[str, str]) -> list[str]:
        """Put before a command. It drops the environment too, which may hold the secret."""
        kept = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        settings = [f"{name}={value}" for name, value in {**kept, **variables}.items()]
        limits = [f"--cpu={self.cpu_seconds}:{self.cpu_seconds + 1}", f"--fsize={self.file_bytes}"]
        if self.memory_bytes:
            limits.append(f"--as={self.memory_bytes}")
        return ["env", "-i", "LC_ALL=C", *settings, "prlimit", "--core=0", *limits, "--"]


@dataclass(frozen=True)
class Ending:
    status: int  # minus the signal's number if one ended it
    overslept: bool
    printed: str  # the start of it


def run_limited(
    command: Sequence[str | Path], folder: Path, limits: Limits, variables: Mapping[str, str]
) -> Ending:
    with (folder / "printed.txt").open("w+b") as printed:
        process = subprocess.Popen(
            [*limits.prefix(variables), *command],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=printed,
            stderr=printed,
            start_new_session=True,
        )
        overslept = False
        try:
            process.wait(limits.wall_seconds)
        except subprocess.TimeoutExpired:
            overslept = True
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # and any children that it left
            process.wait()
        printed.seek(0)
        text = printed.read(_SHOWN_BYTES).decode(errors="replace")
        return Ending(process.returncode, overslept, text + ("\n..." if printed.read(1) else ""))
