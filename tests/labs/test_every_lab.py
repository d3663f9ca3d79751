"""Each starter fails for its reason, each solution passes, and half a repair is not enough."""

import functools
import json
import subprocess

import pytest
from batches import Batches, changed, joined

from kernel_workbook.labs import calibrate
from kernel_workbook.labs.budgets import Budgets
from kernel_workbook.labs.builder import Builder, gpu_name
from kernel_workbook.labs.catalog import ROOT, all_labs, find_lab
from kernel_workbook.labs.check import Checker
from kernel_workbook.labs.secret import PRACTICE_KEY
from kernel_workbook.labs.source import Source
from kernel_workbook.labs.spec import TIME

LABS = all_labs()
SOLUTIONS = [(lab, x) for lab in LABS for x in lab.solutions]
each_lab = pytest.mark.parametrize("lab", LABS, ids=lambda lab: lab.id)
each_solution = pytest.mark.parametrize(
    ("lab", "file"), SOLUTIONS, ids=[f"{lab.id}-{file.stem}" for lab, file in SOLUTIONS]
)


# The solution with one thing undone, and what the check must say of it.
NEAR_MISSES = [
    ("norm-program", "normalise<<<", "if (false) normalise<<<", "host_work"),
    ("norm-occupancy", "__syncthreads();  // every warp has read", "//", "shared_race"),
    ("norm-occupancy", "columns * sizeof(float)", "kLongestRow * sizeof(float)", TIME),
    ("knn-prefetch", "__syncthreads();  // everyone", "//", "shared_race"),
    ("knn-outliers", "min(high - low, kNearest)", "kNearest", "wrong_answer"),
    ("knn-descriptors", "kLength + 1]", "kLength]", TIME),
    ("octree-envelope", "high = -FLT_MAX", "high = FLT_MIN", "wrong_answer"),
    ("octree-softmax", "top = -INFINITY", "top = 0", "wrong_answer"),
    ("pooling-pillars", "floorf(", "(", "wrong_answer"),
    ("pooling-pillars", "< squares", "<= squares", "wrong_answer"),
    ("pooling-planes", "kTile + 1]", "kTile]", TIME),
    ("tiles-arena", "__shared__ long long", "__shared__ int", "wrong_answer"),
    ("tpc-exposure", "% kVectorBytes, width)", "% kVectorBytes, 16)", "wrong_answer"),
    ("tpc-diffusion", "kFloatsPerLine = 128 / sizeof(float)", "kFloatsPerLine = 1", "load_lines"),
    ("tpc-transpose", "odd_pads[kLanes][kLanes + 1]", "odd_pads[kLanes][kLanes]", TIME),
    ("matmul-pipeline", "prior(kStages - 2)", "prior(kStages - 1)", "missing_wait"),
    ("matmul-pipeline", "}\n    __pipeline_commit();", "__pipeline_commit(); }", "missing_wait"),
    ("matmul-swizzle", "index >> 6", "index >> 5 & 15", "bank_conflicts"),
    ("norm-streams", "kStreams = 3", "kStreams = 1", TIME),
    ("norm-streams", "cudaStreamSynchronize(stream);", "", "missing_wait"),
    ("knn-stencil", "__syncthreads();", "", "shared_race"),
    ("octree-spmv", "stride = kTeam / 2", "stride = 16", "wrong_answer"),
    (
        "pooling-lanes",
        "atomicAdd(&pooled[target * channels + c],",
        "pooled[target * channels + c] += (",
        "global_race",
    ),
    ("pooling-histogram", "kMostBlocks = 512", "kMostBlocks = INT_MAX", TIME),
    ("tiles-scan", "scratch + tiles, tiles", "scratch, tiles", "wrong_answer"),
    ("matmul-attention", "top = -INFINITY", "top = 0", "wrong_answer"),
    ("matmul-project", "excess < least", "excess <= least", "wrong_answer"),
]


def near_miss(name, old, new):
    return changed(find_lab(name).solution, (old, new))


@pytest.fixture(scope="module")
def check(builder, tmp_path_factory):
    files = [(lab, x.read_text()) for lab in LABS for x in (lab.starter, *lab.solutions)]
    files += [(find_lab(miss[0]), near_miss(*miss[:3])) for miss in NEAR_MISSES]

    @functools.cache
    def batches(chapter):
        own = [(lab, text) for lab, text in files if lab.folder.parent == chapter]
        return Batches(builder, own, tmp_path_factory.mktemp("batches"))

    @functools.lru_cache(1)  # it holds the timed inputs
    def checker(lab, key):
        return Checker(lab.spec, key, batches(lab.folder.parent), Budgets.load(lab))

    return lambda lab, text, key=PRACTICE_KEY: checker(lab, key).check(Source("mine.cu", text))


def test_each_chapter_has_a_lab_of_each_kind():
    assert len(LABS) >= 30
    assert LABS[0].spec.kind == "warm-up"
    for chapter in {lab.readme.parents[2] for lab in LABS} | {
        x.parent for x in ROOT.glob("chapters/*/CMakeLists.txt")
    }:
        own = [lab for lab in LABS if lab.readme.parents[2] == chapter]
        assert {lab.spec.kind for lab in own} >= {"practice", "repair", "transfer"}
        index = (chapter / "labs" / "README.md").read_text()
        assert all(f"{lab.readme.parent.name}/README.md" in index for lab in own)


def test_the_course_plan_has_every_lab():
    plan = (ROOT / "docs/teaching.md").read_text().split("\n## ")[1]
    assert [lab.id for lab in LABS if f"`{lab.id}`" not in plan] == []


@each_lab
def test_the_shape(lab):
    text = lab.readme.read_text()
    headings = [line for line in text.splitlines() if line.startswith("## ")]
    assert headings == ["## Task", "## Objectives", "## Rubric"]
    assert f"`./kwb lab {lab.id}`" in text
    assert f"{lab.spec.kind.capitalize()}, about {lab.minutes} minutes" in text
    assert len(lab.hints) >= 3
    assert lab.solution.exists()
    assert text.endswith(calibrate.rubric(lab.spec, Budgets.load(lab))), "run --calibrate"


@each_lab
def test_the_starter_fails_for_its_reason(check, lab):
    verdict = check(lab, lab.starter.read_text())
    assert sorted(verdict.reasons) == sorted(lab.spec.starter_fails)
    assert verdict.score == 0  # as with an idle line added, which `grade` cannot tell from work


@each_solution
def test_a_solution_earns_full_marks_on_secret_inputs(check, lab, file):
    verdict = check(lab, file.read_text(), b"an instructor's key")
    assert verdict.reasons == []
    assert verdict.score == 100
    if file == lab.solution:
        stored = json.loads(lab.counts_file.read_text())["solution"]
        for metric in ["threads", *(budget.metric for budget in lab.spec.budgets)]:
            # The stored counts are from the practice inputs, on which time is always predicted.
            tolerance = 0.001 if metric == TIME else 0.1
            assert verdict.counts[metric] == pytest.approx(stored[metric], tolerance), "--calibrate"


@pytest.mark.parametrize(("name", "old", "new", "reason"), NEAR_MISSES)
def test_a_near_miss_fails(check, name, old, new, reason):
    assert reason in check(find_lab(name), near_miss(name, old, new)).reasons


def test_every_file_compiles_for_a_t4_without_a_warning(builder, tmp_path):
    files = [*SOLUTIONS, *((lab, lab.starter) for lab in LABS)]
    (tmp_path / "all.cu").write_text(joined([(lab, file.read_text()) for lab, file in files]))
    options = ["-std=c++20", "-arch=sm_75", "-Werror=all-warnings", "--ptx", "all.cu"]
    subprocess.run([*builder.toolchain.compiler, *options], cwd=tmp_path, check=True)
    assert (tmp_path / "all.ptx").read_text().count(".entry") >= len(files)


@each_lab
def test_the_solution_is_right_and_timed_on_a_gpu(builder, lab):
    if not builder.nvcc or not gpu_name():
        pytest.skip("there is no GPU")
    timing = Checker(lab.spec, PRACTICE_KEY, Builder.prepare(), Budgets.load(lab))
    verdict = timing.check(lab.solution)
    assert verdict.gpu_milliseconds, verdict.gpu_note
