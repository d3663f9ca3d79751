"""Runs a built submission on some cases, and finds the first that goes wrong."""

import json
import signal
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import answers, job
from .cases import Case
from .files import printable
from .limits import MEGABYTE, Ending, Limits, run_limited
from .source import Source
from .spec import Lab
from .verdict import Problem

MEMORY_BYTES = 512 * MEGABYTE
OUTPUT_BYTES = 8 * MEGABYTE


@dataclass(frozen=True)
class Run:
    problem: Problem | None
    failed_case: Case | None
    replies: list[job.Reply]
    report: dict[str, Any]  # as docs/inspect.md describes; empty if the process wrote none
    printed: str

    @property
    def is_exhausted(self) -> bool:
        """The simulator ran out of time, or of memory, which the trace of a long block can fill."""
        if not self.problem:
            return False
        texts = [self.problem.text, *(x["message"] for x in self.report.get("hazards", []))]
        return self.problem.reason in ("timeout", "memory_limit") or any(
            words in text for text in texts for words in ("too little memory", "out of memory")
        )


@dataclass(frozen=True)
class Runner:
    lab: Lab
    source: Source
    program: Path
    cpu_seconds: int
    on_gpu: bool = False

    def run(self, cases: Sequence[Case], count: bool = False, is_timed: bool = False) -> Run:
        calls = job.encode_calls(self.lab, cases, is_timed)
        # CUDA reserves far more address space than it uses.
        memory = None if self.on_gpu else MEMORY_BYTES
        limits = Limits(self.cpu_seconds, memory, len(calls) + OUTPUT_BYTES)
        with tempfile.TemporaryDirectory(dir=self.program.parent) as name:
            folder = Path(name)
            (folder / "calls").write_bytes(calls)
            variables = {
                "KWB_INSPECT_JSON": str(folder / "report.json"),
                "KWB_INSPECT_THREADS": str(2**63 if count else 0),
                "KWB_CPU_THREADS": "1",
            }
            ending = run_limited([self.program, "calls", "replies"], folder, limits, variables)
            replies = job.decode_replies(self.lab, _read(folder / "replies"))
            report = _parse_report(_read(folder / "report.json"))
        problem, case = self._first_problem(cases, replies, ending)
        if not problem and (ending.status != 0 or not (report or self.on_gpu)):
            problem = self._explain(ending, "after the last call")
        return Run(problem, case, replies, report, printable(ending.printed))

    def _first_problem(
        self, cases: Sequence[Case], replies: list[job.Reply], ending: Ending
    ) -> tuple[Problem | None, Case | None]:
        for case, reply in zip(cases, replies, strict=False):
            if problem := self._fault(case, reply) or answers.compare(self.lab, case, reply):
                return problem, case
        if len(replies) < len(cases):
            case = cases[len(replies)]
            problem = self._explain(ending, f"on {case}")
            return Problem(problem.reason, problem.text, answers.describe(self.lab, case)), case
        return None, None

    def _fault(self, case: Case, reply: job.Reply) -> Problem | None:
        if not reply.reason:
            return None
        text = printable(reply.message)
        if reply.line:
            text += f"\n  {self.source.quote(reply.line)}"
        if reply.reason == "other_stream":
            text += "\nWrite kernel<<<blocks, threads, 0, stream>>>, and use the ...Async calls."
        if reply.reason != "cuda_error":
            return Problem(printable(reply.reason), text)
        return Problem(reply.reason, f"On {case}: {text}", answers.describe(self.lab, case))

    def _explain(self, ending: Ending, when: str) -> Problem:
        if ending.overslept or ending.status == -signal.SIGXCPU:
            limit = f"the limit is {self.cpu_seconds} s of processor time"
            return Problem("timeout", f"It ran out of time {when}: {limit}. Does every loop end?")
        if ending.status == -signal.SIGXFSZ:
            limit = f"{OUTPUT_BYTES // MEGABYTE} MB"
            return Problem("output_limit", f"It had printed over {limit} {when}.")
        if ending.status < 0 and "bad_alloc" in ending.printed:
            limit = f"{MEMORY_BYTES // MEGABYTE} MB"
            return Problem("memory_limit", f"It needed over {limit} of memory {when}.")
        if ending.status < 0:
            return Problem("crash", f"It crashed {when}: {signal.strsignal(-ending.status)}.")
        return Problem("early_exit", f"It ended the process {when}, with status {ending.status}.")


def _read(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def _parse_report(data: bytes) -> dict[str, Any]:
    try:
        report = json.loads(data)
    except ValueError:
        return {}
    return report if isinstance(report, dict) and {"kernels", "hazards"} <= set(report) else {}
