"""Grading again changes the graded students' rows, and nothing else."""

import codecs
import csv
import json
from pathlib import Path

import pytest
from class_files import cells, earning, write, zipped

from kernel_workbook.labs import progress
from kernel_workbook.labs.check import Checker
from kernel_workbook.labs.spec import TIME
from kernel_workbook.labs.verdict import Verdict

MARKS = Path("warmup-grades.csv")
RELEASED = Path(__file__).with_name("released-grades.csv")  # written by release ca37b0d


def test_a_late_file_updates_its_row_alone(grade, kwb):
    for name in ("a", "b", "=c"):
        write(f"class/{name}.cu", earning(30))
    before = grade("class")
    MARKS.chmod(0o600)
    after = grade(write("late/=c.cu", earning(100)), write("late/d.cu", earning(70)))
    assert cells(after, "name", "score") == [("'=c", "100"), ("a", "30"), ("b", "30"), ("d", "70")]
    assert after[1:3] == before[1:]
    assert "was 30" in kwb.out
    assert "1 added, 1 updated, 2 kept" in kwb.out
    assert MARKS.stat().st_mode & 0o777 == 0o600


def test_released_marks_open_and_keep_every_cell(grade):
    write(MARKS, RELEASED.read_bytes())
    before = list(csv.DictReader(RELEASED.read_text(encoding="utf-8").splitlines()))
    after = grade(write("new.cu", earning(0)))
    assert cells(after[:-1], *before[0]) == cells(before, *before[0])
    assert list(after[0])[: len(before[0])] == list(before[0])

    after = grade(write("zoe\u0308.cu", earning(70)), write("onestudent_11_950_w.cu", earning(0)))
    assert cells(after, "name", "id", "score") == [
        ("'=1+1", "", "100"),
        ("zoë", "", "70"),
        ("007", "", "30"),
        ("onestudent", "11", "0"),
        ("new", "", "0"),
    ]
    assert MARKS.read_bytes().startswith(codecs.BOM_UTF8)  # for the accent, in Excel


def test_an_instructors_edits_survive(kwb, grade):
    saved = "name;penalty;lab;score;max_score\na;-5;warmup;30;100\n;;;;\na;;other;7,5;10;why\n"
    write(MARKS, codecs.BOM_UTF8 + saved.encode())
    assert kwb("grade", "warmup", write("a.cu", earning(100))) == 0
    rows = list(csv.reader(MARKS.read_text().splitlines(), delimiter=";"))
    assert [row[:6] for row in rows[1:]] == [
        ["a", "-5", "warmup", "100", "100", ""],
        ["a", "", "other", "7,5", "10", "why"],
    ]


def test_a_file_from_the_post_finds_its_student(grade, kwb):
    names = ["onestudent_LATE_1_91_a.cu", "twin_2_92_a.cu", "twin_3_93_a.cu"]
    grade(write("all.zip", zipped(dict.fromkeys(names, earning(0)))))
    grade(write("One, Student.cu", earning(30)))
    rows = grade(write("warmup.cu", earning(100)), "--student", "3")
    assert cells(rows, "name", "id", "late", "score") == [
        ("onestudent", "1", "yes", "30"),
        ("twin", "2", "no", "0"),
        ("twin", "3", "no", "100"),
    ]
    before = MARKS.read_bytes()
    for arguments, message in [
        ([write("twin.cu", earning(70))], "2 rows of"),
        (["all.zip", "One, Student.cu"], "are one student's"),
        ([write("notes/a.pdf", "").parent, "--student", "2"], "no .cu file"),
    ]:
        assert kwb("grade", "warmup", *arguments) == 2
        assert message in kwb.err
    assert MARKS.read_bytes() == before


def test_a_name_as_people_say_it_finds_canvas_row(grade):
    grade(write("all.zip", zipped({"onestudent_1_91_a.cu": earning(0)})))
    rows = grade(write("a.cu", earning(100)), "--student", "Student One")
    assert cells(rows, "name", "score") == [("onestudent", "100")]


@pytest.mark.parametrize("stem", ["warmup", "Warm_up (1)"])
def test_files_with_the_labs_name_do_not_share_a_row(grade, stem):
    grade(write("class/c/warmup.cu", earning(0)).parents[1])
    for folder, score in [("a", 0), ("b", 0), ("a", 30), ("b", 70), ("late/c", 100)]:
        rows = grade(write(f"{folder}/{stem}.cu", earning(score)))
    assert cells(rows, "name", "score") == [("c", "100"), (stem, "30"), (f"b/{stem}.cu", "70")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"Student,ID\nx,1\n", "not a file of marks"),
        (b"name,lab,score,max_score\nzo\xeb,warmup,1,2\n", "save it as CSV UTF-8"),
        (b'name,lab,score,max_score\n"a,warmup,1,2\nb,warmup,1,2\n', "cannot read"),
        (b"name,lab,score,max_score,version\na,warmup,1,2,2\n", "has format 2"),
        (b"name,lab,score,max_score,predicted_ms\na,warmup,1,2,soon\n", "'soon' as a predicted_ms"),
    ],
)
def test_a_file_that_is_not_understood_is_left_alone(grade, kwb, content, message):
    write(MARKS, content)
    assert kwb("grade", "warmup", write("a.cu", earning(100))) == 2
    assert message in kwb.err
    assert MARKS.read_bytes() == content


def test_a_project_ranks_the_class_and_a_late_file_moves_the_others(kwb, monkeypatch):
    def check(checker, source):
        return Verdict(checker.lab.marks, counts={TIME: int(source.text.split("//")[1])})

    def ranks(*arguments):
        assert kwb("grade", "matmul-project", *arguments, "--csv", MARKS) == 0
        rows = list(csv.DictReader(MARKS.read_text().splitlines()))
        return cells(rows, "name", "predicted_ms", "rank")

    monkeypatch.setattr(Checker, "check", check)
    for name, nanoseconds in {"a": 100_000, "b": 23_000, "c": 23_000}.items():
        write(f"class/{name}.cu", f"//{nanoseconds}")
    write("class/d.cu", "fails the grader")
    assert ranks("class") == [
        ("a", "0.100000", "3"),
        ("b", "0.023000", "1"),
        ("c", "0.023000", "1"),
        ("d", "", ""),
    ]
    write(MARKS, MARKS.read_text().replace("0.023000", '"0,023"'))  # as a spreadsheet may save it
    late = ranks(write("d.cu", "//9001"), "--json", "d.json")
    assert [rank for *_, rank in late] == ["4", "2", "2", "1"]
    assert json.loads(Path("d.json").read_text())["leaderboard"][0]["value"] == 0.009001


def test_progress_tells_the_time_left(monkeypatch, capsys):
    clock = iter([0, 60, 61, 200])
    with monkeypatch.context() as patch:
        patch.setattr(progress.time, "monotonic", lambda: next(clock))
        line = progress.Progress(200)
        for done in (20, 21, 200):
            line.show(done)
    shown = [text.partition("] ")[2] for text in capsys.readouterr().err.splitlines()]
    assert shown == ["20/200, about 9 min left", "200/200 in 3 min"]
