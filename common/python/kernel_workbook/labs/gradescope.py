"""Writes a Gradescope autograder for one lab, and is what that autograder runs."""

import io
import json
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

from ..stored import reading, require_version
from . import feedback
from .budgets import Budgets
from .builder import Builder
from .catalog import LabFolder, find_lab
from .check import CPU_SECONDS, Checker
from .files import replace_file
from .grade import grade_one, write_json
from .handout import student_files
from .people import Student
from .release import Release
from .roster import of_one

VERSION = 1

# Gradescope's smallest container has a part of one slow core.
_CPU_SECONDS = 2 * CPU_SECONDS

_SETUP = """#!/usr/bin/env bash
# Runs once, when Gradescope builds the image: installs the compilers, and builds the grader.
set -euo pipefail
workbook=$(dirname "$(readlink -f "$0")")/workbook
chmod +x "$workbook/kwb"
CMAKE_BUILD_PARALLEL_LEVEL=1 "$workbook/kwb" build -DKWB_CUDA=OFF -DKWB_BUILD_TESTS=OFF \\
  -DKWB_PINNED_NVCC=ON kwb_lab_driver
"""

_RUN = """#!/usr/bin/env bash
# Grades submission/ into results/results.json. Gradescope runs it in /autograder.
set -euo pipefail
root=$PWD/source/workbook
# shellcheck source=/dev/null
source "$root/common/scripts/environment.sh"
mkdir -p results
echo '{"score": 0, "output": "The grader did not finish. Tell your instructor."}' \\
  >results/results.json
exec "$KWB_VENV/bin/python" -m kernel_workbook.labs.gradescope "$PWD"
"""


def write_zip(
    lab: LabFolder, private: Path | None, key: bytes, secret: bytes | None, file: Path
) -> None:
    """It holds the lab's key, and neither the secret nor any solution."""
    Budgets.load(lab)  # fails here, and not in front of the class
    settings = {"version": VERSION, "lab": lab.id, "key": key.hex()}
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:

        def add(name: str, content: str | bytes, executable: bool) -> None:
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if executable else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)

        add("setup.sh", _SETUP, True)
        add("run_autograder", _RUN, True)
        add("autograder.json", json.dumps(settings) + "\n", False)
        release = Release.choose(lab_ids=[lab.id], private=private)
        for path, original in student_files(secret, release=release).items():
            if path.parts[0] not in ("notebooks", "tests"):
                content = original.read_bytes()
                add(f"workbook/{path.as_posix()}", content, content.startswith(b"#!"))
    replace_file(file, data.getvalue())


def run_autograder(folder: Path) -> None:
    file = folder / "source" / "autograder.json"
    with reading(file, "an autograder's settings") as settings:
        require_version(file, settings["version"], VERSION)
        lab, key = find_lab(settings["lab"]), bytes.fromhex(settings["key"])
    builder = Builder.prepare(use_gpu=False, build=False)
    builder = replace(builder, toolchain=replace(builder.toolchain, jobs=1))  # it has 768 MB
    checker = Checker(lab.spec, key, builder, Budgets.load(lab), _CPU_SECONDS)
    verdict = grade_one(lab, checker, of_one(Student(""), [folder / "submission"], lab)).verdict
    write_json(folder / "results" / "results.json", feedback.results(lab.id, verdict))


if __name__ == "__main__":
    run_autograder(Path(sys.argv[1]))
