"""Marks and their reasons, as Gradescope's results.json."""

from typing import Any

from .verdict import Verdict

VERSION = 1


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
    time = verdict.predicted_milliseconds
    return {
        "score": verdict.score,
        "output": f"{lab_id}: {verdict.score} of {sum(verdict.marks)}. {verdict.gpu_note}".strip(),
        "output_format": "text",
        "test_output_format": "text",
        "stdout_visibility": "hidden",
        "tests": tests,
        "leaderboard": [{"name": "Predicted ms", "value": time, "order": "asc"}] if time else [],
        "extra_data": {
            "version": VERSION,
            "lab": lab_id,
            "reasons": verdict.reasons,
            "counts": verdict.counts,
            "gpu_ms": verdict.gpu_milliseconds,
            "predicted_ms": time,
        },
    }


def class_results(lab_id: str, verdicts: dict[str, Verdict]) -> dict[str, Any]:
    """The same format for a whole class: each test's name starts with the student's."""
    tests = [
        {**test, "name": f"{student}: {test['name']}", "tags": [student]}
        for student, verdict in verdicts.items()
        for test in results(lab_id, verdict)["tests"]
    ]
    return {"tests": tests, "extra_data": {"version": VERSION, "lab": lab_id}}
