"""`./kwb lab ID --calibrate`: counts the solution, and writes the budgets and the rubric."""

from .budgets import METRICS, Budgets, stored_form
from .builder import Builder
from .catalog import LabFolder
from .check import Checker
from .files import replace_file, shown
from .prediction import in_milliseconds
from .secret import PRACTICE_KEY
from .spec import TIME, Lab, LabError
from .student import render

HEADING = "## Rubric\n"


def _limits(lab: Lab, budgets: Budgets) -> str:
    counts = [f"at most {budgets.limit(x):,} {METRICS[x.metric][0]}" for x in budgets.counted]
    counts = [limit.replace("at most 0 ", "no ") for limit in counts]
    if budgets.fewest_threads:
        counts.append(f"at least {budgets.fewest_threads:,} threads")
    parts = [f"At size {lab.counted_size:,}: {'; '.join(counts)}"] if counts else []
    if lab.is_timed:
        most, solution = map(in_milliseconds, (budgets.most_nanoseconds, budgets.solution[TIME]))
        time = f"a predicted time of at most {most}, where the solution has {solution}"
        parts.insert(0, f"At size {lab.timed_size:,}: {time}")
    return ". ".join(parts)


def _exceptions(lab: Lab) -> str:
    if not lab.allowed:
        return "hold without exception"
    *others, last = sorted(lab.allowed)
    return f"hold, but this lab allows {', '.join(others)}{' and ' if others else ''}{last}"


def rubric(lab: Lab, budgets: Budgets) -> str:
    tolerance = "exactly"
    if lab.relative_error or lab.absolute_error:
        parts = [f"{lab.absolute_error:g}"] if lab.absolute_error else []
        parts += [f"{lab.relative_error:g} of the value"] if lab.relative_error else []
        tolerance = f"floats within {' plus '.join(parts)}"
    unpaid = "" if lab.marks.answers else "What the starter already does earns nothing.\n"
    return (
        f"{HEADING}\n| Marks | For |\n|---|---|\n"
        f"| {lab.marks.answers} | The right answer on every input, {tolerance} |\n"
        f"| {lab.marks.hazards} | No hazards |\n"
        f"| {lab.marks.budgets} | {_limits(lab, budgets)} |\n\n"
        f"{unpaid}A row counts only if the rows above it are met. "
        f"[The rules](../../../../docs/labs.md#rules) {_exceptions(lab)}.\n"
    )


def calibrate(lab: LabFolder) -> None:
    if not lab.solution.exists():
        raise LabError(f"--calibrate is for a lab's author, and needs {shown(lab.solution)}")
    for budget in lab.spec.budgets:
        if budget.metric not in (known := [TIME, *METRICS]):
            raise LabError(f"there is no metric '{budget.metric}'; choose from {known}")
    builder = Builder.prepare(use_gpu=False)
    verdict = Checker(lab.spec, PRACTICE_KEY, builder, None).check(lab.solution)
    if not verdict.passed:
        raise LabError(f"the solution fails, so nothing was written:\n{render(verdict)}")
    budgets = Budgets(lab.spec, verdict.counts)
    reasons = Checker(lab.spec, PRACTICE_KEY, builder, budgets).check(lab.starter).reasons
    if not reasons:
        raise LabError("the starter passes, so nothing was written: tighten the budgets")
    if set(reasons) != set(lab.spec.starter_fails):  # the marks follow from it
        raise LabError(
            f"nothing was written: set starter_fails={reasons} in {shown(lab.definition)}"
        )
    text = rubric(lab.spec, budgets)
    task = lab.readme.read_text(encoding="utf-8").partition(HEADING)[0]
    replace_file(lab.counts_file, stored_form(lab.spec, verdict.counts))
    replace_file(lab.readme, f"{task.rstrip()}\n\n{text}")
    print(f"Wrote {shown(lab.counts_file)}, and the rubric in {shown(lab.readme)}.")
