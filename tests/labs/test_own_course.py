"""An instructor's private labs, and handouts of a part of the workbook."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from class_files import earning, write

from kernel_workbook.labs.budgets import Budgets
from kernel_workbook.labs.catalog import ROOT, all_labs, find_lab


@pytest.fixture
def private(kwb, tmp_path, monkeypatch):
    folder = tmp_path / "my labs"
    assert kwb("lab", "my-map", "--new", "--labs-dir", folder) == 0
    monkeypatch.setenv("KWB_LABS_DIR", str(folder))
    assert kwb("lab", "exam", "--new", "--like", "knn-outliers") == 0
    write(folder / "scripts" / "upload.py", "")  # no lab
    write(folder / "my-map" / "answer.cu", "a draft")
    return folder


def test_a_new_lab_calibrates_as_it_is(kwb, private):
    lab = find_lab("my-map", private=private)
    task = lab.readme.read_text()
    assert "`./kwb lab my-map`" in task
    assert "warmup" not in task + lab.definition.read_text()
    lab.counts_file.unlink()
    assert kwb("handout", "out") == 2
    assert "has no budgets yet" in kwb.err
    assert kwb("lab", "my-map", "--calibrate") == 0
    assert lab.readme.read_text() == task
    assert lab.counts_file.exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("timed_size=", "timed_size=2 * ", "has changed since its budgets were set"),
        ("counted_size=", "counted_size=2 * ", "has changed since its budgets were set"),
        ("budgets=[", "budgets=[Budget('predicted_time', 2), ", "--calibrate"),
        ("reference=reference", "reference=lambda given: given['lost']", "KeyError('lost')"),
    ],
)
def test_an_edit_that_spoils_a_lab_marks_nobody(kwb, private, old, new, message):
    lab = find_lab("my-map", private=private)
    lab.definition.write_text(lab.definition.read_text().replace(old, new))
    assert kwb("grade", "my-map", lab.solution) == 2
    assert message in kwb.err
    assert not Path("my-map-grades.csv").exists()


def test_counts_without_sizes_still_open(private):
    lab = find_lab("my-map", private=private)
    counts = json.loads(lab.counts_file.read_text())["solution"]
    lab.counts_file.write_text(json.dumps({"version": 1, "solution": counts}))
    assert Budgets.load(lab).solution["threads"] == counts["threads"]


def test_private_labs_are_listed_and_graded(kwb, grade, private):
    assert kwb("lab", "list") == 0
    assert [line.split()[0] for line in kwb.out.splitlines()][len(all_labs()) :] == [
        "exam",
        "my-map",
    ]
    assert kwb("grade", "my-map", write("a.cu", earning(70))) == 0
    assert '"a","my-map",70' in Path("my-map-grades.csv").read_text()


def test_the_marks_need_the_starters_true_faults(kwb, grade, private):
    write(private / "my-map" / "solution.cu", earning(100))
    for score, message in [(100, "the starter passes"), (30, "starter_fails=['as_it_says']")]:
        write(private / "my-map" / "starter.cu", earning(score))
        assert kwb("lab", "my-map", "--calibrate") == 2
        assert message in kwb.err


def test_a_release_holds_what_was_chosen_and_runs(kwb, private):
    assert kwb("handout", "out", "--chapters", "0,knn", "--labs", "warmup,my-map,tpc-layout") == 0
    out = Path("out").resolve()
    assert [x.parent.name for x in sorted(out.glob("chapters/*/README.md"))] == [
        "00_norm",
        "01_knn",
    ]
    assert not [*out.glob("chapters/02_*/**/*.cu"), *out.glob("*/02_*.ipynb"), *out.glob("*/tpc")]
    own = sorted(file.name for file in out.glob("chapters/course/labs/*/*"))
    assert own == ["README.md", "counts.json", "hints.md", "my_map.py", "starter.cu"]

    program = "from kernel_workbook.labs.cli import main; main(['lab', 'list'])"
    environment = {"PATH": os.environ["PATH"], "PYTHONPATH": str(out / "common/python")}
    listed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert [line.split()[0] for line in listed.splitlines()] == ["warmup", "tpc-layout", "my-map"]


def test_a_chapter_brings_its_own_labs_alone(kwb, private):
    assert kwb("handout", "out", "--chapters", "01_knn") == 0
    own = [lab.id for lab in all_labs() if "01_knn" in lab.folder.parts]
    assert [lab.id for lab in all_labs(Path("out"))] == own


def test_an_autograder_holds_its_one_lab(kwb, private):
    assert kwb("handout", "--gradescope", "my-map") == 0
    with zipfile.ZipFile("my-map-autograder.zip") as archive:
        names = [
            name for name in archive.namelist() if name.endswith(("starter.cu", "solution.cu"))
        ]
    assert names == ["workbook/chapters/course/labs/my-map/starter.cu"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["lab", "my-map", "--new"], "already"),
        (["lab", "warmup", "--new"], "already"),
        (["lab", "../up", "--new"], "cannot be a lab's id"),
        (["lab", "mine", "--new", "--like", "lost"], "no lab 'lost'"),
        (["lab", "mine", "--new", "--labs-dir", ROOT / "docs"], "inside the workbook"),
        (["lab", "list", "--labs-dir", "lost"], "no folder of labs lost"),
        (["handout", "out", "--chapters", "99"], "no chapter '99'"),
        (["handout", "out", "--labs", "exma"], "Did you mean exam?"),
    ],
)
def test_bad_usage_writes_nothing(kwb, private, tmp_path, arguments, message):
    before = sorted(tmp_path.rglob("*"))
    assert kwb(*arguments) == 2
    assert message in kwb.err
    assert sorted(tmp_path.rglob("*")) == before
