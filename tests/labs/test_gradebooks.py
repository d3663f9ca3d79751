"""From a system's export to the file that it imports."""

import codecs
import csv
from decimal import Decimal
from pathlib import Path

import pytest
from class_files import cells, earning, write, zipped

from kernel_workbook.labs.spreadsheet import number_in

IMPORT = Path("warmup-import.csv")

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Notes,Quiz (50),Lab 1: Warm-up (51),Current Score
,,,,,,,Manual Posting,
    Points Possible,,,,,,5.00,12.50,(read only)
"Öne, Student",11,0011,one,A,note,4.00,,80.00
"=""=Two\"\"",12,0012,two,A,,3.00,2.00,60.00
"Three, Student",13,0013,three,B,,,EX,
"Four, Student",14,0014,four,B,,,9.00,
"Five, Student",15,0015,five,B,,,,
"""
CANVAS_CLASS = {
    "önestudent_11_91_a.cu": earning(70),
    "two_LATE_12_92_a.cu": earning(100),
    "threestudent_13_93_a.cu": earning(30),
    "gone_19_94_a.cu": earning(30),
    "five.cu": earning(0),
}
WORKSHEET = """\ufeff\
Identifier,"Full name",Status,Grade,"Maximum Grade","Last modified (grade)","Feedback comments"
"Participant 21","Same Namé","Submitted for grading - 2 hours 1 min late",,20.00,-,"- see me"
"Participant 22","Same Namé","Submitted for grading",3.00,20.00,"Monday, 1 June 2026, 9:00 AM",
"Participant 23","Other Name","No submission",,20.00,-,
"""
COURSE = """\
"First name","Last name","ID number","Email address","Assignment: warmup (Real)",\
"Assignment: warmup 2 (Real)","Course total (Real)","Last downloaded from this course"
Same,Namé,1,1@example.com,-,-,-,1780000000
Same,Namé,2,2@example.com,-,-,-,1780000000
Team,A,3,3@example.com,-,7.00,7.00,1780000000
"""
MOODLE_CLASS = {
    "Same Namé_21_assignsubmission_file/a.cu": earning(70),
    "Same Namé_22_assignsubmission_file/a.cu": earning(100),
    "Team A_23_assignsubmission_file/a.cu": earning(30),
}


def imported():
    with IMPORT.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file))


def as_saved_in_europe(text):
    lines = [[cell.replace(".", ",") for cell in row] for row in csv.reader(text.splitlines())]
    with Path("export.csv").open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=";").writerows(lines)


@pytest.mark.parametrize("save", [lambda text: write("export.csv", text), as_saved_in_europe])
def test_canvas(grade, kwb, save):
    save(CANVAS)
    grade(write("all.zip", zipped(CANVAS_CLASS)), "--gradebook", "export.csv")
    assert imported() == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Lab 1: Warm-up (51)"],
        ["Points Possible", "", "", "", "", "12.50"],
        ["Five, Student", "15", "0015", "five", "B", "0.00"],
        ['\'="=Two"', "12", "0012", "two", "A", "12.50"],
        ["Öne, Student", "11", "0011", "one", "A", "8.75"],
    ]
    assert IMPORT.read_bytes().startswith(codecs.BOM_UTF8 + b"Student,")
    assert "Left out gone_19: no students" in kwb.out
    assert "Left out threestudent_13: excused" in kwb.out


def test_stored_marks_are_imported_as_they_were_edited(grade, kwb):
    export = "LastName,FirstName,ID,Section,First (5)\n    Points Possible,,,,10.00\n"
    write("export.csv", export + "".join(f"Last,{x},{ord(x)},A,\n" for x in "abcd"))
    rows = ["a Last,warmup,85.5,100,", "98,warmup,0,100,grader_error", "99,warmup,?,100,"]
    rows += ["100,warmup,1,100,", "d Last,warmup,2,100,", "97,other,1,100,"]
    write("warmup-grades.csv", "\n".join(["name,lab,score,max_score,reasons", *rows]))
    grade("--gradebook", "export.csv", "--column", "first")
    assert imported()[::2] == [
        ["Student", "ID", "Section", "First (5)"],
        ["Last, a", "97", "A", "8.55"],
    ]
    assert kwb.out.count("Left out") == 4


def test_moodles_worksheet(grade, kwb):
    rows = grade(write("all.zip", zipped(MOODLE_CLASS)), "--gradebook", write("w.csv", WORKSHEET))
    assert [[row[0], *row[3:]] for row in imported()] == [
        ["Identifier", "Grade", "Maximum Grade", "Last modified (grade)"],
        ["Participant 21", "14.00", "20.00", "-"],
        ["Participant 22", "20.00", "20.00", "Monday, 1 June 2026, 9:00 AM"],
    ]
    assert cells(rows, "id", "late") == [("21", "yes"), ("22", "no"), ("23", "")]
    assert "Left out Team A_23" in kwb.out  # a group's number is not a participant's


def test_a_blind_worksheet_in_another_language(grade):
    write("w.csv", 'ID,Status,Bewertung,Bestwertung\nTeilnehmer/in7,abgegeben,,"10,00"\n')
    file = write("Teilnehmerin_7_assignsubmission_file_a.cu", earning(70))
    grade(file, "--gradebook", "w.csv", "--column", "Bewertung")
    assert imported()[1] == ["Teilnehmer/in7", "abgegeben", "7.00", "10,00"]


def test_moodles_course_export(grade, kwb):
    grade(write("all.zip", zipped(MOODLE_CLASS)), "--gradebook", write("c.csv", COURSE))
    assert imported()[0][4:] == ["Assignment: warmup (Real)", "Last downloaded from this course"]
    assert imported()[1:] == [["Team", "A", "3", "3@example.com", "30.00", "1780000000"]]
    assert kwb.out.count("2 students in the gradebook match") == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CANVAS.replace("Warm-up", "Other"), "--column, of: Quiz (50), Lab 1: Other (51)"),
        (CANVAS.replace("Quiz", "Late warmup"), "--column"),
        (CANVAS.replace("12.50", "0.00"), "must be worth points"),
        (WORKSHEET.replace("20.00", "Pass"), "must be worth points"),
        (f"Autumn\n{CANVAS}", "titles on its first line"),
        ("", "not a gradebook"),
    ],
    ids=["absent", "twice", "no points", "scale", "title", "empty"],
)
def test_a_gradebook_is_refused_before_grading(grade, kwb, text, message):
    assert kwb("grade", "warmup", write("a.cu", ""), "--gradebook", write("e.csv", text)) == 2
    assert message in kwb.err
    assert not list(Path().glob("warmup-*"))


def test_marks_that_do_not_exist_are_named(kwb):
    assert kwb("grade", "warmup", "--csv", "lost.csv", "--gradebook", write("e.csv", CANVAS)) == 2
    assert "lost.csv does not exist" in kwb.err


def test_numbers_as_a_locale_writes_them():
    for cell in ("1000", " 1000.00", "1,000.00", "1.000,00", "1\u00a0000,00"):
        assert number_in(cell) == Decimal(1000)
    assert [number_in(cell) for cell in ("1,000", "", "nan", "-1")] == [None] * 4
