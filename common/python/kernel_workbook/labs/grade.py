"""`./kwb grade`: marks for one submission or a class."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any
from urllib.parse import quote

from . import feedback
from .catalog import LabFolder
from .check import Checker
from .class_csv import ClassCsv, Graded
from .copies import copied_solution
from .files import replace_file, require_writable, shown
from .progress import Progress
from .roster import Submission
from .source import Source
from .spec import LabError
from .verdict import Problem, Rejected, Verdict

_LONGEST_FILE_NAME = 240  # bytes, before the suffix


def grade_one(lab: LabFolder, checker: Checker, submission: Submission) -> Graded:
    def nothing_for(problem: Problem) -> Graded:
        return Graded(submission, Verdict(lab.spec.marks, [problem]))

    source = submission.source
    if not source:
        return nothing_for(Problem("unreadable", submission.note))
    try:
        if source.same_code_as(Source.read(lab.starter)):
            return nothing_for(Problem("unchanged", "This is the starter, unchanged."))
        return Graded(submission, checker.check(source), copied_solution(lab, source))
    except Rejected as rejected:
        return nothing_for(rejected.problem)
    except Exception as error:  # whatever one submission causes, the class is still graded
        return nothing_for(Problem("grader_error", f"The grader failed on this file: {error!r}"))


def grade_all(
    lab: LabFolder, checker: Checker, submissions: Sequence[Submission], jobs: int
) -> list[Graded]:
    pool, progress = ThreadPoolExecutor(jobs), Progress(len(submissions))
    try:
        futures = [pool.submit(grade_one, lab, checker, x) for x in submissions]
        progress.show(0)
        for done, _ in enumerate(as_completed(futures), start=1):
            progress.show(done)
    finally:
        pool.shutdown(cancel_futures=True)
    return [future.result() for future in futures]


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


def _write_feedback(lab_id: str, graded: list[Graded], json_out: Path) -> None:
    verdicts = {str(x.submission.student): x.verdict for x in graded}
    if _is_folder(json_out, len(graded)):
        json_out.mkdir(exist_ok=True)
        for student, verdict in verdicts.items():
            name = "".join(quote(c, safe="") if c in "/%" else c for c in student)
            name = name.encode()[-_LONGEST_FILE_NAME:].decode(errors="ignore")
            write_json(json_out / f"{name}.json", feedback.results(lab_id, verdict))
    elif len(graded) == 1:
        write_json(json_out, feedback.results(lab_id, graded[0].verdict))
    else:
        write_json(json_out, feedback.class_results(lab_id, verdicts))


def report(lab: LabFolder, graded: list[Graded], csv_file: Path, json_out: Path | None) -> None:
    marks = ClassCsv(csv_file, lab.id)  # read again: it may have been edited in the meantime
    before = marks.record(graded)
    if lab.spec.kind == "project":
        marks.rank()
    marks.save()
    if json_out:
        _write_feedback(lab.id, graded, json_out)

    width = max(len(str(x.submission.student)) for x in graded)
    for one, earlier in zip(graded, before, strict=True):
        student, verdict = one.submission.student, one.verdict
        notes = verdict.reasons
        if verdict.predicted_milliseconds is not None:
            notes.append(f"{verdict.predicted_milliseconds:.4f} ms predicted")
        if verdict.gpu_milliseconds is not None:
            notes.append(f"{verdict.gpu_milliseconds:.4f} ms measured")
        if student.late == "yes":
            notes.append("late")
        if one.submission.source and one.submission.note:
            notes.append(one.submission.note)
        if one.copy_of:
            notes.append(f"resembles {one.copy_of}")
        if earlier and earlier != str(verdict.score):
            notes.append(f"was {earlier}")
        score = f"{verdict.score:>3}/{sum(verdict.marks)}"
        print(f"{student!s:<{width}}  {score}  {', '.join(notes)}".rstrip())
    added, kept = before.count(None), len(marks.table.rows) - len(graded)
    written = " and ".join(shown(path) for path in (csv_file, json_out) if path)
    print(f"Wrote {written}. Rows: {added} added, {len(graded) - added} updated, {kept} kept.")
