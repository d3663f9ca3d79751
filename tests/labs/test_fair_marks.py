"""Marks are for work: none for the starter's own merits, and a flag on a copied solution."""

import re
from dataclasses import replace

import pytest
from class_files import cells, earning, write

from kernel_workbook.labs.catalog import all_labs, find_lab
from kernel_workbook.labs.copies import copied_solution
from kernel_workbook.labs.source import Source
from kernel_workbook.labs.verdict import Problem, Verdict

WARMUP = find_lab("warmup")


def with_idle_line(text):
    return re.sub(r"(cudaStream_t stream\) \{)", r"\1\n  int idle = 0;", text)


def test_a_right_starter_with_an_idle_line_earns_nothing(kwb):
    lab = find_lab("pooling-planes")
    assert kwb("grade", lab.id, write("a.cu", with_idle_line(lab.starter.read_text()))) == 0
    assert re.match(r"a    0/100  predicted_time, [\d.]+ ms predicted\n", kwb.out)


@pytest.mark.parametrize(
    ("reasons", "marks"),
    [
        (["load_sectors", "threads"], (0, 0, 100)),
        (["shared_race"], (0, 70, 30)),
        (["shared_race", "cuda_error"], (30, 40, 30)),
    ],
)
def test_marks_go_to_what_the_starter_lacks(reasons, marks):
    assert replace(WARMUP.spec, starter_fails=reasons).marks == marks


def test_a_row_that_is_worth_nothing_can_still_fail():
    verdict = Verdict(find_lab("pooling-planes").spec.marks, hazards=[Problem("shared_race", "")])
    assert [criterion.passed for criterion in verdict.criteria] == [True, False, False]


@pytest.mark.parametrize("lab", all_labs(), ids=lambda lab: lab.id)
def test_a_copy_is_recognised_in_disguise(lab):
    def found(text):
        return copied_solution(lab, Source("a.cu", text))

    for file in lab.solutions:
        solution = Source.read(file)
        renamed = re.sub(r"\b(k[A-Z]\w+|i|n|lane|row)\b", r"my_\1", solution.code)
        assert found(solution.text) == file.name
        assert found(with_idle_line(" ".join(renamed.split()))) == file.name
    starter = Source.read(lab.starter)
    assert found(with_idle_line(starter.text)) == found(starter.code) == ""


def test_a_short_repair_that_comes_out_as_the_solution_is_no_copy():
    mended = f"{Source.read(WARMUP.starter).comments}\n{Source.read(WARMUP.solution).code}"
    assert copied_solution(WARMUP, Source("a.cu", mended)) == ""


def test_a_copy_is_flagged_and_keeps_its_mark(grade):
    write("class/a.cu", WARMUP.solution.read_text() + "// earns 100")
    write("class/b.cu", earning(100))
    assert cells(grade("class"), "score", "copy_of") == [("100", "solution.cu"), ("100", "")]
