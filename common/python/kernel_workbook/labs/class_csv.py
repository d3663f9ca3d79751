"""The class's marks as CSV. Grading changes the graded students' rows, and keeps all else."""

import re
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from ..stored import require_version
from .files import shown
from .people import Student, is_labs_name, letters, spellings, split_exported
from .roster import Submission
from .spec import LabError
from .spreadsheet import Row, Table, as_text
from .verdict import Verdict

VERSION = 1  # columns may be added at the end without a new one
_COLUMNS = [
    *("name", "lab", "score", "max_score", "answers", "hazards", "budgets"),
    *("reasons", "gpu_ms", "file", "version", "id", "late", "note", "copy_of"),
    *("predicted_ms", "rank"),
]
_NEEDED = ("name", "lab", "score", "max_score")


@dataclass(frozen=True)
class Graded:
    submission: Submission
    verdict: Verdict
    copy_of: str = ""  # the solution that it resembles


class ClassCsv:
    """Rows of other labs, and an instructor's own columns, may share the file."""

    def __init__(self, path: Path, lab_id: str) -> None:
        self.path, self._lab_id = path, lab_id
        self.table = Table.read(path) if path.exists() else Table([])
        lacking = [column for column in _NEEDED if column not in self.table.header]
        if self.table.header and lacking:
            raise LabError(
                f"{shown(path)} is not a file of marks, as its first line has no column "
                f"'{lacking[0]}': mend it, or name another with --csv"
            )
        self.table.add_columns(_COLUMNS)
        self.rows = [
            x for x in self.table.rows if letters(self.table.get(x, "lab")) == letters(lab_id)
        ]
        for row in self.rows:
            require_version(path, self.table.get(row, "version") or VERSION, VERSION)
            self._time_in(row)  # fails now, and not after the class is graded
        self._students = [self.student_in(row) for row in self.rows]

    def student_in(self, row: Row) -> Student:
        name, number, late = (self.table.get(row, column) for column in ("name", "id", "late"))
        name = name[1:] if as_text(name[1:]) == name else name
        # Before there was an id column, it was part of the name.
        exported = not number and split_exported(name)
        if exported and self.table.get(row, "reasons") != "unreadable":
            return exported[0]
        return Student(name, number.removesuffix(".0"), late)

    def student_called(self, text: str) -> Student:
        """By name or id. One who has no row yet is new."""
        row = self._row_of(Student(text))
        return self.student_in(row) if row else Student(text)

    def _row_of(self, new: Student) -> Row | None:
        known = list(zip(self._students, self.rows, strict=True))
        matches = [row for old, row in known if old == new]
        if new.id:
            # Canvas writes "Jane Doe" as "doejane".
            spelt = sorted(letters(new.name))
            alike = [(old, row) for old, row in known if sorted(letters(old.name)) == spelt]
            matches = matches or [row for old, row in alike if old.id == new.id]
            matches = matches or [row for old, row in alike if old == Student(new.name)]
        else:
            turned = spellings(new.name)
            matches = matches or [
                row
                for old, row in known
                if old.id and (new.name in (old.id, str(old)) or letters(old.name) in turned)
            ]
        if len(matches) > 1:
            raise LabError(
                f"{len(matches)} rows of {shown(self.path)} could be {new}'s: "
                "give the id with --student, or delete the row that is out of date"
            )
        return matches[0] if matches else None

    def placed(self, submissions: list[Submission]) -> list[Submission]:
        """With names that lead to their own rows. Refuses where that would be a guess."""
        submissions = [self._told_apart(submission) for submission in submissions]
        taken: dict[int, Submission] = {}
        for submission in submissions:
            row = self._row_of(submission.student)
            if row and (first := taken.setdefault(id(row), submission)) is not submission:
                raise LabError(f"{first.place} and {submission.place} are one student's: grade one")
        return submissions

    def _told_apart(self, submission: Submission) -> Submission:
        """Everyone's file is called ID.cu, so that name says nothing about whose it is."""
        by_path, by_folder = (
            Student(submission.place),
            Student(PurePath(submission.place).parent.name),
        )
        if by_path in self._students:
            return replace(submission, student=by_path)
        if submission.student.id or not is_labs_name(submission.student.name, self._lab_id):
            return submission
        if by_folder in self._students:
            return replace(submission, student=by_folder)
        row = self._row_of(submission.student)
        if row and self.table.get(row, "file") != as_text(submission.place):
            return replace(submission, student=by_path)
        return submission

    def record(self, graded: list[Graded]) -> list[str | None]:
        """Returns the score that each had before: None for a new row."""
        rows = [self._row_of(x.submission.student) for x in graded]
        before = [self.table.get(row, "score") if row else None for row in rows]
        for one, row in zip(graded, rows, strict=True):
            student = one.submission.student
            if row:
                old = self.student_in(row)
                student = Student(old.name, student.id or old.id, student.late or old.late)
            else:
                row = self.table.add_row()
                self.rows.append(row)
            for column, value in self._cells(student, one).items():
                self.table.set(row, column, value)
        self._students = [self.student_in(row) for row in self.rows]
        return before

    def _cells(self, student: Student, graded: Graded) -> dict[str, object]:
        verdict = graded.verdict
        time = verdict.predicted_milliseconds
        scores = (criterion.score for criterion in verdict.criteria)
        return {
            "name": student.name,
            "id": student.id,
            "late": student.late,
            "lab": self._lab_id,
            "score": verdict.score,
            "max_score": sum(verdict.marks),
            **dict(zip(("answers", "hazards", "budgets"), scores, strict=True)),
            "reasons": " ".join(verdict.reasons),
            "note": graded.submission.note,
            "copy_of": graded.copy_of,
            "gpu_ms": verdict.gpu_milliseconds,
            "predicted_ms": time and f"{time:.6f}",
            "file": graded.submission.place,
            "version": VERSION,
        }

    def rank(self) -> None:
        """Everyone who has a time, since a late file may pass any of them. Equals share a rank."""
        times = [self._time_in(row) for row in self.rows]
        known = sorted(time for time in times if time)
        for row, time in zip(self.rows, times, strict=True):
            self.table.set(row, "rank", known.index(time) + 1 if time else None)

    def _time_in(self, row: Row) -> float | None:
        cell = self.table.get(row, "predicted_ms")
        if not re.fullmatch(r"(\d+([.,]\d+)?)?", cell):
            raise LabError(f"{shown(self.path)} has '{cell}' as a predicted_ms: mend or clear it")
        return float(cell.replace(",", ".")) if cell else None

    def save(self) -> None:
        self.table.write(self.path)
