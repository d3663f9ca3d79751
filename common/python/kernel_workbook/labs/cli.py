"""The command lines of `./kwb lab`, `./kwb grade` and `./kwb handout`."""

import argparse
import io
import os
import sys
from pathlib import Path

from ..inspect_file import BuildError
from ..stored import ResultsError
from . import (
    course_import,
    grade,
    gradebooks,
    gradescope,
    handout,
    new_lab,
    roster,
    secret,
    student,
)
from .budgets import Budgets
from .builder import Builder
from .calibrate import calibrate
from .catalog import LabFolder, find_lab
from .check import CPU_SECONDS, Checker
from .class_csv import ClassCsv
from .files import printable, require_writable, shown
from .release import Release
from .spec import LabError


def _positive(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 100_000:
        raise argparse.ArgumentTypeError(f"'{text}' is no whole number from 1 to 100000")
    return int(text)


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _add_labs_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--labs-dir",
        type=Path,
        default=os.environ.get("KWB_LABS_DIR") or None,
        metavar="DIR",
        help="a folder of your own labs; default: the variable KWB_LABS_DIR",
    )


def _add_secret_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--secret-file",
        type=Path,
        metavar="FILE",
        help="default: the variable KWB_SECRET, else ~/.config/kernel-workbook/secret",
    )


def _lab(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="./kwb lab",
        description="Checks your work on a lab. `./kwb lab list` shows the labs.",
        epilog="Exit status: 0 if it passes, 1 if not, 2 for bad usage. More in docs/labs.md.",
    )
    add = parser.add_argument
    add("id", nargs="?", default="list", metavar="ID")
    add("file", nargs="?", type=Path, metavar="FILE.cu", help="default: work/ID.cu")
    add("--no-gpu", action="store_true", help="do not time it, even if there is a GPU")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--hint", action="store_true", help="show the next hint")
    mode("--watch", action="store_true", help="check again on each save")
    mode("--calibrate", action="store_true", help="for authors: set the budgets from solution.cu")
    mode("--new", action="store_true", help="for authors: start this lab in --labs-dir")
    add("--like", metavar="ID", help="the lab that --new copies; default: warmup")
    _add_labs_option(parser)
    options = parser.parse_intermixed_args(argv)
    if options.like and not options.new:
        parser.error("--like needs --new")
    if options.file and (options.new or options.calibrate):
        parser.error("--new and --calibrate take no file")
    if options.id == "list":
        if options.file or options.hint or options.watch or options.calibrate or options.new:
            parser.error("name a lab; `./kwb lab list` shows them")
        student.list_labs(options.labs_dir)
        return 0
    if options.new:
        new_lab.start(options.id, options.like or "warmup", options.labs_dir)
        return 0
    lab = find_lab(options.id, private=options.labs_dir)
    if options.hint:
        student.show_hint(lab)
    elif options.calibrate:
        calibrate(lab)
    else:
        return student.check(lab, options.file, options.watch, not options.no_gpu)
    return 0


def _grade(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="./kwb grade",
        description="Grades submissions on inputs derived from your secret. It runs their code, "
        "and is no security sandbox.",
        epilog="Exit status: 0 once all are graded, whatever their marks; 2 for bad usage. "
        "More in docs/teaching.md.",
    )
    add = parser.add_argument
    add("id", metavar="ID")
    add(
        "files", nargs="*", type=Path, metavar="FILE", help="a .cu file, or a class's folder or zip"
    )
    add("--student", metavar="WHO", help="whose the files are: a name or an id in the CSV")
    add("--csv", type=Path, metavar="OUT", help="the marks to update; default: ID-grades.csv")
    add("--json", type=Path, metavar="OUT", help="Gradescope's format: a .json file, or a folder")
    add(
        "--gradebook",
        type=Path,
        metavar="EXPORT.csv",
        help="from Canvas or Moodle: write ID-import.csv for it, beside the marks",
    )
    add("--column", metavar="TITLE", help="the assignment in the gradebook, if ID does not tell it")
    cores = len(os.sched_getaffinity(0))
    add("--jobs", type=_positive, default=cores, metavar="N", help="default: one for each core")
    add(
        "--time-limit",
        type=_positive,
        default=CPU_SECONDS,
        metavar="SECONDS",
        help="of processor time for one run; default: %(default)s",
    )
    add("--no-gpu", action="store_true", help="do not time them, even if there is a GPU")
    _add_labs_option(parser)
    _add_secret_option(parser)
    options = parser.parse_intermixed_args(argv)
    lab = find_lab(options.id, private=options.labs_dir)
    if not options.files and (not options.gradebook or options.student or options.json):
        parser.error("name the files to grade")
    if options.column and not options.gradebook:
        parser.error("--column needs --gradebook")
    csv_file = options.csv or Path(f"{lab.id}-grades.csv")
    import_file = csv_file.with_name(f"{lab.id}-import.csv")
    gradebook = options.gradebook and gradebooks.read(options.gradebook, lab.id, options.column)
    if gradebook:
        require_writable(import_file)
        if import_file.resolve() in (csv_file.resolve(), options.gradebook.resolve()):
            raise LabError(f"{import_file} is the file to write: rename yours")
    if options.files:
        _grade_files(lab, options, csv_file)
    elif not csv_file.exists():
        raise LabError(f"there are no marks to import: {csv_file} does not exist")
    if gradebook:
        course_import.write_import(ClassCsv(csv_file, lab.id), gradebook, import_file)
    return 0


def _grade_files(lab: LabFolder, options: argparse.Namespace, csv_file: Path) -> None:
    marks = ClassCsv(csv_file, lab.id)
    if options.student:
        owner = marks.student_called(printable(options.student))
        submissions = [roster.of_one(owner, options.files, lab)]
        if not submissions[0].source:
            raise LabError(submissions[0].note)
    else:
        submissions = marks.placed(roster.collect(options.files, lab))
    grade.check_destinations(csv_file, options.json, len(submissions))
    key = secret.lab_key(lab.id, options.secret_file)
    builder = Builder.prepare(not options.no_gpu)
    checker = Checker(lab.spec, key, builder, Budgets.load(lab), options.time_limit)
    graded = grade.grade_all(lab, checker, submissions, options.jobs)
    grade.report(lab, graded, csv_file, options.json)


def _handout(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="./kwb handout",
        usage="%(prog)s DIR [--chapters A,B] [--labs ID,ID]\n"
        "       %(prog)s --gradescope ID [OUT.zip]",
        description="Writes the workbook without its labs' solutions, or an autograder.",
        epilog="More in docs/teaching.md.",
    )
    parser.add_argument("out", nargs="?", type=Path, metavar="DIR", help="a new or empty folder")
    parser.add_argument("--gradescope", metavar="ID", help="write ID-autograder.zip, or OUT.zip")
    for option, text in [
        ("--chapters", "release these alone, by name or number"),
        ("--labs", "release these alone; default: those of --chapters, or else all"),
    ]:
        parser.add_argument(option, type=_names, action="extend", metavar="A,B", help=text)
    _add_labs_option(parser)
    _add_secret_option(parser)
    options = parser.parse_intermixed_args(argv)
    if options.chapters == []:
        parser.error("--chapters needs a chapter")
    if options.gradescope:
        if options.chapters or options.labs:
            parser.error("an autograder holds one lab: leave out --chapters and --labs")
        lab = find_lab(options.gradescope, private=options.labs_dir)
        file = options.out or Path()
        if file.is_dir():
            file /= f"{lab.id}-autograder.zip"
        if file.suffix != ".zip":
            parser.error(f"{file} is neither a folder nor the name of a .zip file")
        require_writable(file)
        key = secret.lab_key(lab.id, options.secret_file)
        gradescope.write_zip(
            lab, options.labs_dir, key, secret.known_secret(options.secret_file), file
        )
        print(f"Wrote {shown(file)}. It holds this lab's seeds: keep it from students.")
    elif options.out:
        release = Release.choose(options.chapters, options.labs, options.labs_dir)
        for lab in release.labs:
            Budgets.load(lab)  # fails here, and not in front of the class
        known = secret.known_secret(options.secret_file)
        count = handout.write_handout(options.out, known, release=release)
        print(f"Wrote {count} files to {shown(options.out)}. There, start with: ./kwb lab list")
        print(f"Its labs: {', '.join(lab.id for lab in release.labs) or 'none'}.")
    else:
        parser.error("name a folder, or --gradescope ID")
    return 0


def main(argv: list[str]) -> int:
    """The first argument is the command."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a name that the terminal lacks is no failure
    try:
        return {"lab": _lab, "grade": _grade, "handout": _handout}[argv[0]](argv[1:])
    except (LabError, BuildError, ResultsError, OSError) as error:
        print(f"kwb: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
