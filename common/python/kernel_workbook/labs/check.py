"""Takes one submission through a lab's checks."""

import tempfile
import threading
from dataclasses import replace
from pathlib import Path
from typing import Any

from .budgets import Budgets, totals
from .builder import Builder
from .cases import Case, Cases
from .files import printable
from .prediction import Prediction
from .runner import Run, Runner
from .secret import PRACTICE_KEY
from .source import Source, own_line
from .spec import TIME, Lab
from .verdict import Problem, Rejected, Verdict

CPU_SECONDS = 8

_MOST_HAZARDS = 3
_SMALL_SIZES = 36
_SHRINK_ROUNDS = 5
_SHRINK_SIZES = 8  # tried in each round
_GPU_SECONDS = 30
_TIMED_ALLOWANCE = 3  # so that what is within the budget finishes on a slow machine too
_MOST_SLOWDOWN = 1.5  # on secret numbers. No honest design depends so much on the seed.


class Checker:
    """Several threads may share one."""

    def __init__(
        self,
        lab: Lab,
        key: bytes,
        builder: Builder,
        budgets: Budgets | None,
        cpu_seconds: int = CPU_SECONDS,
    ) -> None:
        self.lab = lab
        self._cases = Cases(lab, key)
        self._builder = builder
        self._budgets = budgets
        self._cpu_seconds = cpu_seconds
        self._gpu_turn = threading.Lock()
        # Made here, so that a fault in the lab itself is never charged to a student.
        self._checked, self._counted = self._cases.checked, self._cases.counted
        self._published = Cases(lab, PRACTICE_KEY).timed if lab.is_timed else None
        self._secret = self._cases.timed if lab.is_timed and key != PRACTICE_KEY else None

    def check(self, submission: Path | Source) -> Verdict:
        verdict = Verdict(self.lab.marks)
        with tempfile.TemporaryDirectory(prefix="kwb-lab-") as temporary:
            folder = Path(temporary).resolve()
            try:
                source = Source.read(submission) if isinstance(submission, Path) else submission
                source.check_rules(self.lab.allowed)
                program = self._builder.observed(self.lab, source, folder)
            except Rejected as rejected:
                verdict.answers.append(rejected.problem)
                return verdict
            runner = Runner(self.lab, source, program, self._cpu_seconds)
            self._observe(runner, verdict)
            if self._published and verdict.is_sound:
                self._predict(runner, self._published, verdict)
            if self._builder.gpu and verdict.is_sound:
                self._time(source, folder, verdict)
        return verdict

    def _observe(self, runner: Runner, verdict: Verdict) -> None:
        run = runner.run(self._checked)
        verdict.printed = run.printed
        verdict.calls = len(self._checked)
        if not run.problem and not run.report["hazards"]:
            run = runner.run([self._counted], count=True)
            verdict.calls += 1
        verdict.hazards = _hazards(run, runner.source)
        if run.problem:
            verdict.answers.append(self._shrink(runner, run).problem or run.problem)
        elif not verdict.hazards:
            verdict.counts = totals(run.report)
            if self._budgets:
                self._budgets.judge_counts(run.report, runner.source, verdict)

    def _predict(self, runner: Runner, published: Case, verdict: Verdict) -> None:
        """On the published input, so that a student knows the mark. Since a file could know that
        input's answer too, one that is fast enough must do about as well on a secret one."""
        prediction = self._run_timed(runner, published, verdict)
        most = self._budgets.most_nanoseconds if self._budgets else 0
        is_ranked = self.lab.kind == "project"
        if prediction and self._secret and (prediction.nanoseconds <= most or is_ranked):
            secret = self._run_timed(runner, self._secret, verdict)
            if not secret or secret.nanoseconds > _MOST_SLOWDOWN * prediction.nanoseconds:
                prediction = secret
                verdict.budget_lines.append("It does worse on secret numbers, so those count.")
        if not prediction:
            return
        verdict.counts[TIME] = prediction.nanoseconds
        if self._budgets:
            self._budgets.judge_time(prediction, runner.source, verdict)

    def _run_timed(self, runner: Runner, case: Case, verdict: Verdict) -> Prediction | None:
        runner = replace(runner, cpu_seconds=_TIMED_ALLOWANCE * self._cpu_seconds)
        run = runner.run([case], count=True, is_timed=True)
        if run.is_exhausted:
            text = f"Far too slow: on {case}, the simulator ran out of time or memory."
            verdict.budgets.append(Problem(TIME, f"{text}\nDo less work, in more blocks."))
            return None
        verdict.hazards = _hazards(run, runner.source)
        if run.problem:
            verdict.answers.append(run.problem)
        elif not verdict.hazards:
            return Prediction(run.replies[0].nanoseconds, run.report["kernels"])
        return None

    def _shrink(self, runner: Runner, run: Run) -> Run:
        """Tries every small size, then narrows the gap below the first size that fails."""
        if not run.problem or run.problem.reason not in ("wrong_answer", "cuda_error"):
            return run
        assert run.failed_case
        family, failing = run.failed_case.family, run.failed_case.size
        sizes = list(range(min(self.lab.sizes), min(failing, _SMALL_SIZES)))
        tried = list(self.lab.sizes)
        for _ in range(_SHRINK_ROUNDS):
            if not sizes:
                break
            trial = runner.run(self._cases.of_sizes(family, sizes))
            if trial.problem and trial.problem.reason == "timeout":
                break
            if trial.failed_case:
                run, failing = trial, trial.failed_case.size
            tried += sizes
            passing = max((size for size in tried if size < failing), default=failing)
            step = max(1, (failing - passing) // _SHRINK_SIZES)
            sizes = list(range(passing + step, failing, step))
        return run

    def _time(self, source: Source, folder: Path, verdict: Verdict) -> None:
        """Nothing that happens here changes a mark."""
        try:
            program = self._builder.for_gpu(self.lab, source, folder)
        except Rejected as rejected:
            verdict.gpu_note = f"Not timed: {rejected}"
            return
        with self._gpu_turn:
            case = self._published or self._cases.timed
            run = Runner(self.lab, source, program, _GPU_SECONDS, on_gpu=True).run([case])
        if run.problem:
            driver = [line for line in run.printed.splitlines() if line.startswith("lab driver:")]
            verdict.gpu_note = "\n".join([f"Not timed on the GPU. {run.problem.text}", *driver])
            return
        verdict.gpu_milliseconds = run.replies[0].nanoseconds / 1e6
        verdict.gpu_note = f"{verdict.gpu_milliseconds:.4f} ms on {self._builder.gpu}, for {case}."


def _hazards(run: Run, source: Source) -> list[Problem]:
    return [_describe_hazard(x, source) for x in run.report.get("hazards", [])[:_MOST_HAZARDS]]


def _describe_hazard(hazard: dict[str, Any], source: Source) -> Problem:
    line, other = own_line(hazard), own_line(hazard, "other_")
    lines = [f"{hazard['kind'].replace('_', ' ').capitalize()}: {hazard['message']}"]
    if line:
        lines.append(f"  {source.quote(line)}")
    if other not in (0, line) and hazard["other_role"] != "the launch":
        lines.append(f"  {source.quote(other)}   ({hazard['other_role']})")
    return Problem(printable(hazard["kind"]), printable("\n".join([*lines, hazard["hint"]])))
