"""A class's archive, named as Canvas and Moodle name it."""

import zipfile
from pathlib import Path

import pytest
from class_files import cells, earning, write, zipped

from kernel_workbook.labs import uploads
from kernel_workbook.labs.catalog import find_lab
from kernel_workbook.labs.people import split_exported

STARTER = find_lab("warmup").starter.read_text()
OWN_ZIP = zipped({"lab\\work\\warmup.cu": earning(70), "__MACOSX/warmup.cu": "", "b.cu": ""})

CANVAS = {
    "first_11_901_warmup-1.cu": earning(100),
    "first_11_902_report.pdf": "",
    "first_11_903_scratch.cu": earning(0),
    "fourth_14_text.html": "",
    "sécond_LATE_12_904_my work.zip": OWN_ZIP,
    "third_13_905_a.cu": earning(30),
    "third_13_906_b.cu": earning(100),
}
MOODLE = {
    "First Student_21_assignsubmission_file/mine.cu": earning(100),
    "First Student_21_assignsubmission_file/starter.cu": STARTER,
    "First Student_21_assignsubmission_file/test.cu": "int main() {}",
    "First Student_21_assignsubmission_onlinetext/onlinetext.html": "",
    "First Student_22_assignsubmission_file_/work.zip": OWN_ZIP,  # of older releases
    "Sécond Student_23_assignsubmission_file_warmup.cu": earning(30),  # without folders
}


def as_folder(files):
    for name, content in files.items():
        write(f"class/{name}", content)
    return "class"


def wrapped(files):
    inside = {f"course/lab 1/{name}": content for name, content in files.items()}
    return {"course/": "", "__MACOSX/course/._x": "", "course/marks.csv": "", **inside}


each_packing = pytest.mark.parametrize(
    "pack",
    [
        lambda files: write("submissions.zip", zipped(files)),
        lambda files: write("submissions.ZIP", zipped(wrapped(files))),
        lambda files: write("twice.zip", zipped({"submissions.zip": zipped(files)})),
        as_folder,
        lambda files: as_folder({f"lab 1/{name}": content for name, content in files.items()}),
    ],
    ids=["zip", "wrapped", "twice", "folder", "wrapped folder"],
)


@each_packing
def test_canvas(grade, pack):
    rows = grade(pack(CANVAS))
    assert cells(rows, "name", "id", "late", "score") == [
        ("first", "11", "no", "100"),
        ("fourth", "14", "no", "0"),
        ("sécond", "12", "yes", "70"),
        ("third", "13", "no", "0"),
    ]
    assert "Found no .cu file, but: fourth_14_text.html" in rows[1]["note"]
    assert rows[2]["file"].endswith("my work.zip/lab/work/warmup.cu")
    assert "any of: a.cu, b.cu" in rows[3]["note"]


@each_packing
def test_moodle(grade, pack):
    assert cells(grade(pack(MOODLE), "--json", "each"), "name", "id", "late", "score") == [
        ("First Student", "21", "", "100"),
        ("First Student", "22", "", "70"),
        ("Sécond Student", "23", "", "30"),
    ]
    assert len(list(Path("each").iterdir())) == 3


@pytest.mark.parametrize("inside", ["", "/mine.cu"])
def test_one_of_moodles_folders_is_one_student(grade, inside):
    path = f"{as_folder(MOODLE)}/First Student_21_assignsubmission_file{inside}"
    assert cells(grade(path), "name", "id", "score") == [("First Student", "21", "100")]


def test_archives_with_plain_names(grade):
    files = {"week/a.cu": earning(100), "week/b/x.cu": earning(30), "week/c.zip": OWN_ZIP}
    rows = grade(
        write("class.zip", zipped(files)),
        write("d.zip", zipped({"x/warmup.cu": earning(0), "x/README": ""})),
    )
    assert cells(rows, "name", "score") == [("a", "100"), ("b", "30"), ("c", "70"), ("d", "0")]


@pytest.mark.parametrize("names", [["x.cu"], ["w/x.cu", "README"], ["warmup.cu", "notes.cu"]])
def test_students_own_zips_do_not_share_a_row(grade, names):
    for student, score in [("a", 100), ("b", 30)]:
        files = dict.fromkeys(names, "") | {names[0]: earning(score)}
        rows = grade(write(f"{student}.zip", zipped(files)))
    assert cells(rows, "name", "score") == [("a", "100"), ("b", "30")]


def test_canvas_latest_file_is_graded_and_the_other_named(grade, kwb):
    first = write("first.zip", zipped({"a_1_998_warmup.cu": earning(30)}))
    again = write("again.zip", zipped({"a_LATE_1_1002_warmup-1.cu": "int x;" + earning(100)}))
    for order in (first, again), (again, first):
        rows = grade(*order)
        assert cells(rows, "score", "late", "note") == [("100", "yes", "Not graded: warmup.cu")]
        assert "Not graded: warmup.cu" in kwb.out


def test_the_starter_does_not_hide_an_answer_beside_it(grade):
    own = zipped({"work/warmup.cu": STARTER, "work/mine.cu": earning(100)})
    rows = grade(write("all.zip", zipped({"a_1_9_work.zip": own, "b_2_10_warmup.cu": STARTER})))
    assert cells(rows, "score", "reasons") == [("100", ""), ("0", "unchanged")]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("a_b_LATE_7_80_lab_1_2_x.cu", ("a_b", "7", "yes", "lab_1_2_x.cu")),
        ("छात्र_7_80_x.cu", ("छात्र", "7", "no", "x.cu")),
        ("LATE_anon_qZ3x9_80_x.cu", ("anon", "qZ3x9", "yes", "x.cu")),
        ("Participant_7_assignsubmission_file_x.cu", ("Participant", "7", "", "x.cu")),
        ("someone_2024_01_warmup.cu", None),
        ("someone_7_warmup.cu", None),
    ],
)
def test_exported_names(name, expected):
    found = split_exported(name)
    assert (found and (found[0].name, found[0].id, found[0].late, found[1])) == expected


def test_a_name_in_utf8_that_is_not_marked_so(grade):
    data = zipped({"zo##_1_2_a.cu": earning(100)}).replace(b"zo##", "zoë".encode())
    assert cells(grade(write("all.zip", data)), "name") == [("zoë",)]


def test_nothing_is_extracted(grade, tmp_path):
    names = ["../a_1_9_x.cu", f"{tmp_path}/b.cu", "c/../../x.cu"]
    grade(write("in/all.zip", zipped(dict.fromkeys(names, earning(100)))))
    assert not [*tmp_path.rglob("*.cu"), *tmp_path.parent.glob("*.cu")]


def test_a_bad_upload_costs_its_own_row_alone(grade, monkeypatch):
    monkeypatch.setattr(uploads, "MOST_OWN_BYTES", 1 << 20)
    monkeypatch.setattr(uploads, "MOST_OWN_FILES", 20)
    nested = OWN_ZIP
    for _ in range(uploads.MOST_OWN_ZIPS):
        nested = zipped({"again.zip": nested})
    locked = bytearray(zipped({"warmup.cu": earning(100)}))
    locked[locked.index(b"PK\1\2") + 8] |= 1
    bad = {
        "not a zip file": OWN_ZIP[:40],
        "limit of 1 MB": zipped({"big.zip": bytes(2 << 20)}),
        "over 20 files": zipped({f"{number}.txt": "" for number in range(21)}),
        "limit of 16 archives": nested,
        "over 256 KB": zipped({"warmup.cu": " " * (2 << 20)}),
        "password": bytes(locked),
        "Deflate": zipped({"warmup.cu": earning(100)}, zipfile.ZIP_BZIP2),
    }
    files = {f"s_{number}_9_own.zip": data for number, data in enumerate([*bad.values(), OWN_ZIP])}
    *rows, good = grade(write("all.zip", zipped(files)))
    assert good["score"] == "70"
    for row, words in zip(rows, bad, strict=True):
        assert (row["score"], row["reasons"]) == ("0", "unreadable")
        assert words in row["note"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.zip", zipped(CANVAS)[:200], "cannot read cut.zip"),
        ("empty.zip", zipped({}), "found no .cu file"),
        ("many.zip", zipped(dict.fromkeys("abcdefghi", "")), "over 8 files"),
        ("large.zip", zipped({"a.cu": bytes(2000)}), "GB of .cu and .zip files"),
        ("all.tar.gz", b"", "unpack it"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_class_archive_is_refused(kwb, monkeypatch, name, content, message):
    monkeypatch.setattr(uploads, "MOST_FILES", 8)
    monkeypatch.setattr(uploads, "MOST_BYTES", 1000)
    assert kwb("grade", "warmup", write(name, content)) == 2
    assert message in kwb.err
    assert not Path("warmup-grades.csv").exists()
