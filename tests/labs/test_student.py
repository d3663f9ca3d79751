"""`./kwb lab`, as a student meets it."""

import shutil
import types

import pytest

from kernel_workbook.labs import student
from kernel_workbook.labs.catalog import all_labs, find_lab

WARMUP = find_lab("warmup")


def test_the_list_has_one_lab_a_line_with_its_id_first(kwb):
    assert kwb("lab", "list") == 0
    assert [line.split()[0] for line in kwb.out.splitlines()] == [lab.id for lab in all_labs()]


def test_the_warm_up_step_by_step(kwb, tmp_path):
    file = tmp_path / "work" / "warmup.cu"

    def change(old, new):
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))
        return kwb("lab", "warmup")

    assert kwb("lab", "warmup") == 1
    assert file.read_text() == WARMUP.starter.read_text()
    assert "of size 1:" in kwb.out
    assert "x = [36.]" in kwb.out

    assert change("x[i] - shift", "x[i] + shift") == 1
    assert "Out of bounds" in kwb.out
    assert "work/warmup.cu:12:" in kwb.out
    assert "30 of 100" in kwb.out

    assert change("    y[i] =", "    if (i < n) y[i] =") == 1
    assert "4,096  work/warmup.cu:12:" in kwb.out
    assert "70 of 100" in kwb.out

    assert change("threadIdx.x * kItemsPerThread + item", "item * kBlockSize + threadIdx.x") == 0
    assert "100 of 100" in kwb.out


@pytest.mark.parametrize("size", [7, 700])
def test_the_smallest_failing_size_is_found_between_the_tested_ones(kwb, tmp_path, size):
    text = WARMUP.solution.read_text().replace("if (i < n)", f"if (i < min(n, {size - 1}))")
    (tmp_path / "mine.cu").write_text(text)
    assert kwb("lab", "warmup", "mine.cu") == 1
    assert f"of size {size}:" in kwb.out
    assert "was never written" in kwb.out


def test_a_changed_signature_is_explained(kwb, tmp_path):
    (tmp_path / "mine.cu").write_text("void solve(int n) {}")
    assert kwb("lab", "warmup", "mine.cu") == 1
    assert "mine.cu:1" in kwb.out
    assert f"void solve({WARMUP.spec.parameters}, cudaStream_t stream)" in kwb.out


def test_hints_come_one_at_a_time(kwb, tmp_path):
    count = len(WARMUP.hints)
    for number in range(1, count + 1):
        assert kwb("lab", "warmup", "--hint") == 0
        assert kwb.out.startswith(f"Hint {number} of {count}")
        assert kwb.out.count("Hint") == 1
    kwb("lab", "warmup", "--hint")
    assert kwb.out.count("Hint") == count
    kwb("lab", "knn-prefetch", "--hint")
    assert kwb.out.startswith("Hint 1")
    (tmp_path / "work" / ".hints.json").write_text("[")
    assert kwb("lab", "warmup", "--hint") == 0


def test_watch_checks_again_on_a_save(kwb, tmp_path, monkeypatch):
    file = tmp_path / "mine.cu"
    file.write_text("int main() {}")
    events = [file.unlink, lambda: shutil.copy(WARMUP.solution, file), *[lambda: None] * 4]

    def sleep(_):
        if not events:
            raise KeyboardInterrupt
        events.pop(0)()

    monkeypatch.setattr(student, "time", types.SimpleNamespace(sleep=sleep))
    assert kwb("lab", "warmup", file, "--watch") == 0
    assert kwb.out.count("checking") == 2
    assert kwb.out.index("Remove main()") < kwb.out.index("Passed")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["knn"], "no lab 'knn'"),
        (["warmup", "lost.cu"], "no file lost.cu"),
        (["--hint"], "name a lab"),
        (["warmup", "--hint", "--watch"], "not allowed with"),
    ],
)
def test_bad_usage_is_explained(kwb, arguments, message):
    assert kwb("lab", *arguments) == 2
    assert message in kwb.err
