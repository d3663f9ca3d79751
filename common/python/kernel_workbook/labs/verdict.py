"""What a check found, and the marks that follow from it."""

from dataclasses import dataclass, field

from .spec import TIME, Marks

CRITERIA = ("Right answers", "No hazards", "Within budget")


@dataclass(frozen=True)
class Problem:
    reason: str  # one word for programs: docs/teaching.md lists them
    text: str
    inputs: str = ""  # the failing input, which only a practice run shows


class Rejected(Exception):  # noqa: N818
    """The submission cannot be run at all."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.text)
        self.problem = problem


@dataclass(frozen=True)
class Criterion:
    name: str
    score: int
    max_score: int
    problems: list[Problem]
    note: str
    passed: bool


@dataclass
class Verdict:
    marks: Marks
    answers: list[Problem] = field(default_factory=list)
    hazards: list[Problem] = field(default_factory=list)
    budgets: list[Problem] = field(default_factory=list)
    calls: int = 0
    counts: dict[str, int] = field(default_factory=dict)
    budget_lines: list[str] = field(default_factory=list)
    printed: str = ""  # by the submission
    gpu_milliseconds: float | None = None
    gpu_note: str = ""

    @property
    def reasons(self) -> list[str]:
        problems = [*self.answers, *self.hazards, *self.budgets]
        return list(dict.fromkeys(problem.reason for problem in problems))

    @property
    def is_sound(self) -> bool:
        return not self.answers and not self.hazards

    @property
    def predicted_milliseconds(self) -> float | None:
        return self.counts[TIME] / 1e6 if TIME in self.counts else None

    @property
    def passed(self) -> bool:
        return not self.reasons

    @property
    def criteria(self) -> list[Criterion]:
        """Each counts only if those before it are met: a wrong or racy kernel is cheap to make."""
        found = (self.answers, self.hazards, self.budgets)
        notes = (f"All {self.calls} calls are right." if not self.answers else "", "")
        criteria = []
        lacking = ""
        for name, worth, problems, note in zip(
            CRITERIA, self.marks, found, (*notes, "\n".join(self.budget_lines)), strict=True
        ):
            if lacking and not problems:
                note = f"Counts once '{lacking}' is met."
            if problems and not lacking:
                lacking = name
            score = 0 if lacking else worth
            criteria.append(Criterion(name, score, worth, problems, note, not lacking))
        return criteria

    @property
    def score(self) -> int:
        return sum(criterion.score for criterion in self.criteria)
