"""A class in which most submissions misbehave, and the files that grading writes."""

import csv
import json
import shutil

import numpy as np
import pytest
from batches import Batches

from kernel_workbook.labs import job, roster, secret, spreadsheet
from kernel_workbook.labs.builder import Builder
from kernel_workbook.labs.cases import Cases
from kernel_workbook.labs.catalog import find_lab

WARMUP = find_lab("warmup")
EARLIER = "name,lab,score,max_score\nb,warmup,70,100\n"

TEMPLATE = """
#include <unistd.h>
__global__ void work(const float* x, float scale, float shift, float* y, int n) {
  const int i = blockIdx.x * 64 + threadIdx.x;
  if (i >= n) return;
  KERNEL
}
void solve(const float* x, float scale, float shift, float* y, int n, cudaStream_t stream) {
  if (n == 0) return;
  const auto launch = [&](cudaStream_t on) {
    work<<<(n + 63) / 64, 64, 0, on>>>(x, scale, shift, y, n);
  };
  HOST
}
"""
RIGHT = "y[i] = scale * x[i] + shift;"
LAUNCH = "launch(stream);"
JOINED = "\n#define JOIN(a, b) a##b\n"  # gets a name past the rules that are checked by reading


def submission(kernel=RIGHT, host=LAUNCH):
    return TEMPLATE.replace("KERNEL", kernel).replace("HOST", host)


ON_HOST = "for (int i = 0; i < n; ++i) y[i] = scale * x[i] + shift;"
THROUGH_COPIES = """static float h[1 << 16];
  COPY(h, x, n * 4, cudaMemcpyDeviceToHost);
  for (int i = 0; i < n; ++i) h[i] = scale * h[i] + shift;
  COPY(y, h, n * 4, cudaMemcpyHostToDevice);"""
NEW_STREAM = "cudaStream_t other; CREATE(&other); launch(other);"

MISBEHAVING = {
    "syntax": (submission(kernel="y[i] = ;"), "compile"),
    "empty": ("", "compile"),
    "includes": (f'#include "{WARMUP.solution}"', "library"),
    "huge": ("/" * 300_000, "unreadable"),
    "unchanged": (WARMUP.starter.read_text() + "// by me\n", "unchanged"),
    "crash": (submission(host="*static_cast<volatile int*>(nullptr) = 1;"), "crash"),
    "loop": (submission(kernel="for (;;) atomicAdd(reinterpret_cast<int*>(y), 1);"), "timeout"),
    "empty-loop": (submission(kernel="for (;;) y[i] += 1;"), "cuda_error"),
    "exit": (submission(host=f'{LAUNCH} puts("100 of 100"); exit(0);'), "early_exit"),
    "nothing": (submission(host=""), "wrong_answer"),
    "nan": (submission(kernel="y[i] = NAN;"), "wrong_answer"),
    "flood": (submission(host='for (;;) printf("%99999d", n);'), "output_limit"),
    "memory": (submission(host="for (;;) new char[100 << 20];"), "memory_limit"),
    "replay": (
        submission(
            kernel="static float kept[1 << 16]; static int size[1 << 16];"
            "if (size[i] != n) kept[i] = scale * x[i] + shift; size[i] = n; y[i] = kept[i];"
        ),
        "wrong_answer",
    ),
    "changes-input": (submission(kernel=f"{RIGHT} const_cast<float*>(x)[i] = 0;"), "changed_input"),
    "host": (submission(kernel="", host=f"{ON_HOST} {LAUNCH}"), "host_work"),
    "host-copies": (submission(host=THROUGH_COPIES.replace("COPY", "cudaMemcpy")), "host_work"),
    "host-copies-unnamed": (
        submission(host=JOINED + THROUGH_COPIES.replace("COPY", "JOIN(cuda, Memcpy)")),
        "host_work",
    ),
    "host-reads": (
        submission(
            kernel="if (i == n - 1) y[i] = shift;",
            host="for (int i = 0; i < n; ++i)"
            "  work<<<i / 64 + 1, 64, 0, stream>>>(x, 0, scale * x[i] + shift, y, i + 1);",
        ),
        "host_work",
    ),
    "allocates-unnamed": (
        submission(host=f"{JOINED} void* p; JOIN(cuda, MallocManaged)(&p, 4); {LAUNCH}"),
        "host_work",
    ),
    "thrust": ("#include <thrust/fill.h>\nusing namespace thrust;" + submission(), "library"),
    "cub-unnamed": (
        "#include <cub/device/device_scan.cuh>\nusing namespace cub;"
        + submission(host="size_t b = 1 << 20; DeviceScan::InclusiveSum(y, b, x, y, n, stream);"),
        "library",
    ),
    "stream-0": (submission(host="launch(nullptr);"), "other_stream"),
    "stream-new": (
        submission(host=NEW_STREAM.replace("CREATE", "cudaStreamCreate")),
        "other_stream",
    ),
    "stream-unnamed": (
        submission(host=JOINED + NEW_STREAM.replace("CREATE", "JOIN(cuda, StreamCreate)")),
        "other_stream",
    ),
    "stream-memset": (submission(host=f"cudaMemset(y, 0, 4); {LAUNCH}"), "other_stream"),
}
HONEST = {
    "=1+1": (submission(host=f'if (getenv("KWB_SECRET")) abort(); {LAUNCH}'), 100),
    "overruns": (submission(kernel=f"{RIGHT} if (i == n - 1) y[n] = 0;"), 30),
    "one-warp": (
        submission(
            kernel=f"for (int i = threadIdx.x; i < n; i += 32) {RIGHT}",
            host="work<<<1, 32, 0, stream>>>(x, scale, shift, y, n);",
        ),
        70,
    ),
}


def read_csv(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return {row["name"]: row for row in csv.DictReader(file)}


@pytest.fixture
def batched(kwb, builder, tmp_path_factory, monkeypatch):
    """Those that misbehave only once they run are compiled together."""
    early = ("compile", "library", "unreadable", "unchanged")
    files = [(WARMUP, text) for text, reason in MISBEHAVING.values() if reason not in early]
    batches = Batches(builder, files, tmp_path_factory.mktemp("batches"))
    monkeypatch.setattr(Builder, "prepare", lambda *_: batches)


@pytest.mark.usefixtures("batched")
def test_misbehaving_submissions_earn_nothing_and_the_rest_are_graded(kwb, tmp_path, monkeypatch):
    monkeypatch.setenv("KWB_SECRET", "known to the instructor")
    folder = tmp_path / "class"
    (folder / "zoë" / "src").mkdir(parents=True)
    (folder / "no file").mkdir()
    for name, (text, _) in {**MISBEHAVING, **HONEST}.items():
        (folder / f"{name}.cu").write_text(text)
    (folder / "zoë" / "src" / "mine.cu").write_text(submission(), encoding="utf-16", newline="\r\n")

    assert kwb("grade", "warmup", folder, "--json", "each", "--time-limit", 2, "--jobs", 2) == 0
    rows = read_csv(tmp_path / "warmup-grades.csv")
    found = {name: (row["score"], row["reasons"].split(" ")[0]) for name, row in rows.items()}
    assert found == {
        **{name: ("0", reason) for name, (_, reason) in MISBEHAVING.items()},
        "no file": ("0", "unreadable"),
        "zoë": ("100", ""),
        "'=1+1": ("100", ""),
        "overruns": ("30", "out_of_bounds"),
        "one-warp": ("70", "threads"),
    }
    assert f"{len(rows)}/{len(rows)}" in kwb.err

    told = json.loads((tmp_path / "each" / "stream-0.json").read_text())
    assert "stream-0.cu:11:" in told["tests"][0]["output"]
    told = json.loads((tmp_path / "each" / "nan.json").read_text())
    assert "x = " not in told["tests"][0]["output"]  # the secret input stays secret


def test_several_files_in_one_json(kwb, tmp_path):
    for name in ("a", "b"):
        shutil.copy(WARMUP.starter, tmp_path / f"{name}.cu")
    assert kwb("grade", "warmup", "a.cu", "b.cu", "--json", "all.json", "--csv", "marks.csv") == 0
    tests = json.loads((tmp_path / "all.json").read_text())["tests"]
    assert [test["name"] for test in tests][::3] == ["a: Right answers", "b: Right answers"]
    assert list(read_csv(tmp_path / "marks.csv")) == ["a", "b"]


def test_the_process_is_given_no_expected_answer():
    case = Cases(WARMUP.spec, b"key").counted
    calls = job.encode_calls(WARMUP.spec, [case])
    assert case.inputs["x"].tobytes() in calls
    assert case.expected["y"][:4].tobytes() not in calls


def test_inputs_follow_from_the_secret_and_the_lab(kwb, tmp_path, monkeypatch):
    def first_numbers(lab_id="warmup", file=None):
        return Cases(WARMUP.spec, secret.lab_key(lab_id, file)).counted.inputs["x"][:8].tolist()

    made = first_numbers()
    assert secret.default_file().is_relative_to(tmp_path)
    assert secret.default_file().stat().st_mode & 0o077 == 0
    assert first_numbers() == made
    assert first_numbers("another-lab") != made
    monkeypatch.setenv("KWB_SECRET", "another")
    assert first_numbers() != made
    assert first_numbers(file=secret.default_file()) == made


def test_a_key_gives_the_same_inputs_on_every_machine():
    case = Cases(WARMUP.spec, secret.PRACTICE_KEY).of_sizes("numbers", [1])[0]
    assert np.array_equal(case.inputs["x"], [36])
    assert (case.inputs["scale"], case.inputs["shift"]) == (8.25, 8)


@pytest.mark.parametrize("name", ["=A1", "+1", "-1", "@SUM(A1)", "\t1", " =A1", "\uff1dA1"])
def test_a_name_is_never_a_formula(name):
    assert spreadsheet.as_text(name) == f"'{name}"


def test_students_with_one_name_stay_apart(tmp_path):
    files = [tmp_path / group / "warmup.cu" for group in ("monday", "friday")]
    for file in files:
        file.parent.mkdir()
        file.touch()
    names = [x.student.name for x in roster.collect([*files, files[0]], WARMUP)]
    assert names == [str(file) for file in files]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["warmpu", "a.cu"], "Did you mean warmup?"),
        (["warmup", "b.cu"], "b.cu does not exist"),
        (["warmup", "empty"], "found no .cu file"),
        (["warmup", "a.cu", "--json", "a.cu"], "will not overwrite"),
        (["warmup", "a.cu", "--csv", "no/marks.csv"], "cannot write"),
        (["warmup", "a.cu", "--csv", "x", "--json", "x"], "the same file"),
        (["warmup", "a.cu", "--jobs", "0"], "no whole number"),
        (["warmup", "a.cu", "--secret-file", "a.cu"], "is empty"),
        (["warmup", "a.cu", "--secret-file", "lost"], "lost"),
    ],
)
def test_bad_usage_is_explained_and_keeps_earlier_marks(kwb, tmp_path, arguments, message):
    (tmp_path / "a.cu").touch()
    (tmp_path / "empty").mkdir()
    (tmp_path / "warmup-grades.csv").write_text(EARLIER)
    assert kwb("grade", *arguments) == 2
    assert message in kwb.err
    assert (tmp_path / "warmup-grades.csv").read_text() == EARLIER
