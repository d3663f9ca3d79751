"""Marks as CSV, and as Gradescope's results.json."""

import csv
import io
import unicodedata
from collections.abc import Sequence
from typing import Any

from .roster import Submission
from .verdict import Verdict

VERSION = 1
COLUMNS = (
    *("name", "lab", "score", "max_score", "answers", "hazards", "budgets"),
    *("reasons", "gpu_ms", "file", "version"),
)

Graded = tuple[Submission, Verdict]


def as_text(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, in quotes too."""
    start = unicodedata.normalize("NFKC", cell).lstrip()
    return f"'{cell}" if start.startswith(("=", "+", "-", "@")) or cell[:1].isspace() else cell


def class_csv(lab_id: str, graded: Sequence[Graded], files: Sequence[str]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(COLUMNS)
    for (submission, verdict), file in zip(graded, files, strict=True):
        scores = [verdict.score, sum(verdict.marks), *(x.score for x in verdict.criteria)]
        rest = [" ".join(verdict.reasons), verdict.gpu_milliseconds, file, VERSION]
        row = [submission.name, lab_id, *scores, *rest]
        writer.writerow([as_text(cell) if isinstance(cell, str) else cell for cell in row])
    return text.getvalue()


def results(lab_id: str, verdict: Verdict) -> dict[str, Any]:
    """Students read this, so it leaves out the secret inputs and what the submission printed."""
    tests = [
        {
            "name": criterion.name,
            "score": criterion.score,
            "max_score": criterion.max_score,
            "status": "passed" if criterion.passed else "failed",
            "output": "\n".join([criterion.note, *(x.text for x in criterion.problems)]).strip(),
            "visibility": "visible",
        }
        for criterion in verdict.criteria
    ]
    return {
        "score": verdict.score,
        "output": f"{lab_id}: {verdict.score} of {sum(verdict.marks)}. {verdict.gpu_note}".strip(),
        "output_format": "text",
        "test_output_format": "text",
        "stdout_visibility": "hidden",
        "tests": tests,
        "extra_data": {
            "version": VERSION,
            "lab": lab_id,
            "reasons": verdict.reasons,
            "counts": verdict.counts,
            "gpu_ms": verdict.gpu_milliseconds,
        },
    }


def class_results(lab_id: str, graded: Sequence[Graded]) -> dict[str, Any]:
    """The same format for a whole class: each test's name starts with the student's."""
    tests = [
        {**test, "name": f"{submission.name}: {test['name']}", "tags": [submission.name]}
        for submission, verdict in graded
        for test in results(lab_id, verdict)["tests"]
    ]
    return {"tests": tests, "extra_data": {"version": VERSION, "lab": lab_id}}
