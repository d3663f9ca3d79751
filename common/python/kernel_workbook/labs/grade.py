"""`./kwb grade`: marks for one submission or a class."""

import json
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any
from urllib.parse import quote

from . import gradebook
from .catalog import LabFolder
from .check import Checker
from .files import printable, replace_file, require_writable, shown
from .gradebook import Graded
from .roster import Submission
from .source import Source
from .spec import LabError
from .verdict import Problem, Rejected, Verdict

_BAR_WIDTH = 30


def grade_one(lab: LabFolder, checker: Checker, submission: Submission) -> Verdict:
    def nothing_for(problem: Problem) -> Verdict:
        return Verdict(lab.spec.marks, [problem])

    if submission.trouble:
        return nothing_for(Problem("unreadable", submission.trouble))
    try:
        if Source.read(submission.path).same_code_as(Source.read(lab.starter)):
            return nothing_for(Problem("unchanged", "This is the starter, unchanged."))
        return checker.check(submission.path, printable(submission.path.name))
    except Rejected as rejected:
        return nothing_for(rejected.problem)
    except Exception as error:  # whatever one submission causes, the class is still graded
        return nothing_for(Problem("grader_error", f"The grader failed on this file: {error!r}"))


def _show_progress(done: int, total: int) -> None:
    filled = _BAR_WIDTH * done // total
    bar = f"[{'#' * filled:.<{_BAR_WIDTH}}] {done}/{total}"
    if sys.stderr.isatty():
        print(f"\r{bar}", end="\n" if done == total else "", file=sys.stderr, flush=True)
    elif done * 10 // total > (done - 1) * 10 // total:  # ten lines are enough for a log
        print(bar, file=sys.stderr, flush=True)


def grade_all(
    lab: LabFolder, checker: Checker, submissions: Sequence[Submission], jobs: int
) -> list[Graded]:
    pool = ThreadPoolExecutor(jobs)
    try:
        futures = [pool.submit(grade_one, lab, checker, x) for x in submissions]
        _show_progress(0, len(futures))
        for done, _ in enumerate(as_completed(futures), start=1):
            _show_progress(done, len(futures))
    finally:
        pool.shutdown(cancel_futures=True)
    return [(x, future.result()) for x, future in zip(submissions, futures, strict=True)]


def check_destinations(csv_file: Path, json_out: Path | None, count: int) -> None:
    require_writable(csv_file)
    if json_out is None:
        return
    if json_out.absolute() == csv_file.absolute():
        raise LabError("--json and --csv name the same file")
    if not _is_folder(json_out, count):
        require_writable(json_out)
    elif json_out.is_file() or not json_out.parent.is_dir():
        raise LabError(f"cannot write the folder {json_out}")


def _is_folder(json_out: Path, count: int) -> bool:
    return json_out.is_dir() or (count > 1 and json_out.suffix != ".json")


def write_json(file: Path, document: dict[str, Any]) -> None:
    replace_file(file, json.dumps(document, indent=2) + "\n")


def report(lab_id: str, graded: list[Graded], csv_file: Path, json_out: Path | None) -> None:
    files = [shown(submission.path) for submission, _ in graded]
    replace_file(csv_file, gradebook.class_csv(lab_id, graded, files))
    if json_out and _is_folder(json_out, len(graded)):
        json_out.mkdir(exist_ok=True)
        for submission, verdict in graded:
            name = "".join(quote(c, safe="") if c in "/%" else c for c in submission.name)
            write_json(json_out / f"{name}.json", gradebook.results(lab_id, verdict))
    elif json_out and len(graded) == 1:
        write_json(json_out, gradebook.results(lab_id, graded[0][1]))
    elif json_out:
        write_json(json_out, gradebook.class_results(lab_id, graded))

    width = max(len(submission.name) for submission, _ in graded)
    for submission, verdict in graded:
        notes = verdict.reasons
        if verdict.gpu_milliseconds is not None:
            notes.append(f"{verdict.gpu_milliseconds:.4f} ms")
        score = f"{verdict.score:>3}/{sum(verdict.marks)}"
        print(f"{submission.name:<{width}}  {score}  {', '.join(notes)}".rstrip())
    print(f"Wrote {' and '.join(shown(path) for path in (csv_file, json_out) if path)}.")
