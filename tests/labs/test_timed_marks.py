"""A budget of predicted time: what it reports, what it accepts, and that it cannot be dodged."""

import functools
import re

import pytest
from batches import Batches, changed

from kernel_workbook.labs import check as check_module
from kernel_workbook.labs.budgets import Budgets
from kernel_workbook.labs.cases import Cases
from kernel_workbook.labs.catalog import find_lab
from kernel_workbook.labs.check import Checker
from kernel_workbook.labs.secret import PRACTICE_KEY
from kernel_workbook.labs.source import Source
from kernel_workbook.labs.spec import TIME
from kernel_workbook.labs.student import render

HISTOGRAM, SOFTMAX, RUNS = map(find_lab, ("pooling-histogram", "octree-softmax", "tiles-runs"))
STENCIL, TRANSPOSE = map(find_lab, ("knn-stencil", "tpc-transpose"))
LAUNCH = "  count_pixels<<<"
TIMED = f"n == {HISTOGRAM.spec.timed_size}"
WANDER = """__global__ void wander(const unsigned char* pixels, int* counts, int n) {
  int sum = 0;
  for (int i = 0; i < n / 2; ++i) sum += pixels[threadIdx.x * 128 + i];
  if (sum == 1) *counts = 0;
}
void solve("""


def before_launch(statement, *others):
    return HISTOGRAM, changed(HISTOGRAM.solution, (LAUNCH, f"{statement}\n{LAUNCH}"), *others)


def knowing_the_answer():
    """It does the work only if its pixels do not start as the published ones do."""
    case = Cases(HISTOGRAM.spec, PRACTICE_KEY).timed
    same = " && ".join(f"pixels[{i}] == {x}" for i, x in enumerate(case.inputs["pixels"][:8]))
    kernel = f"""__device__ const int known[] = {{{str(case.expected["counts"].tolist())[1:-1]}}};
    __global__ void recall(const unsigned char* pixels, int* counts, int n) {{
      int count = known[threadIdx.x];
      if (!({same})) {{
        count = 0;
        for (int i = threadIdx.x; i < n; i += kBins) atomicAdd(&counts[pixels[i]], 1);
      }}
      atomicAdd(&counts[threadIdx.x], count);
    }}
    void solve("""
    shortcut = f"if ({TIMED}) return recall<<<1, kBins, 0, stream>>>(pixels, counts, n);"
    return before_launch(shortcut, ("void solve(", kernel))


def with_cub(lab, *pairs):
    headers = "#include <cub/block/block_scan.cuh>\n#include <cub/warp/warp_reduce.cuh>\n"
    return lab, headers + changed(lab.solution, *pairs)


FILES = {
    "starter": (HISTOGRAM, HISTOGRAM.starter.read_text()),
    "solution": (HISTOGRAM, HISTOGRAM.solution.read_text()),
    "waits": before_launch(
        "for (int k = 0; k < 4; ++k) cudaMemsetAsync(counts, 0, 4, stream),"
        " cudaStreamSynchronize(stream);"
    ),
    "skips": before_launch(f"if ({TIMED}) return;"),
    "overruns": before_launch(f"if ({TIMED}) n *= 2;"),
    "never ends": before_launch(f"for (volatile bool on = {TIMED}; on;) {{}}"),
    "one long block": before_launch(
        f"if ({TIMED}) wander<<<1, 1024, 0, stream>>>(pixels, counts, n);", ("void solve(", WANDER)
    ),
    "knows the answer": knowing_the_answer(),
    "a thread a square": (TRANSPOSE, changed(TRANSPOSE.solution, ("Rows = 8", "Rows = 32"))),
    "global weights": (STENCIL, changed(STENCIL.solution, ("__constant__", "__device__"))),
    "WarpReduce": with_cub(
        SOFTMAX,
        (
            "  for (int stride = kWarpSize / 2; stride > 0; stride /= 2) {\n"
            "    sum += __shfl_xor_sync(kFullMask, sum, stride);\n  }",
            "using Reduce = cub::WarpReduce<float>;"
            "__shared__ Reduce::TempStorage rooms[kBlockSize / kWarpSize];"
            "sum = __shfl_sync(kFullMask, Reduce(rooms[threadIdx.x / kWarpSize]).Sum(sum), 0);",
        ),
    ),
    "BlockScan": with_cub(
        RUNS,
        ("kWarps = 4", "kWarps = 8"),
        (
            "const Scan scan = block_scan(is_start ? 1 : 0);",
            "using Scanner = cub::BlockScan<int, kBlockSize>; Scan scan;"
            "__shared__ Scanner::TempStorage room;"
            "Scanner(room).ExclusiveSum(is_start ? 1 : 0, scan.before, scan.total);",
        ),
    ),
}


@pytest.fixture(scope="module")
def check(builder, tmp_path_factory):
    batches = Batches(builder, list(FILES.values()), tmp_path_factory.mktemp("batches"))

    @functools.cache
    def verdict(name, key=PRACTICE_KEY, **limit):
        lab, text = FILES[name]
        checker = Checker(lab.spec, key, batches, Budgets.load(lab), **limit)
        return checker.check(Source("mine.cu", text))

    return verdict


def test_the_report_has_the_distance_the_limiter_and_the_line(check):
    verdict, budgets = check("starter"), Budgets.load(HISTOGRAM)
    time, text = verdict.counts[TIME], render(verdict)
    assert f"{time / budgets.solution[TIME]:.2f} times the solution's" in text
    assert f"{1 - budgets.most_nanoseconds / time:.1%} of the time must go" in text
    assert re.search(r"count_pixels: [\d.]+ ms, limited by atomics", text)
    assert "mine.cu:9:  if (i < n) atomicAdd(" in text


def test_time_outside_kernels_counts_and_is_named(check):
    assert check("waits").reasons == [TIME]
    assert "copies, memsets and waits" in render(check("waits"))
    assert "outside kernels" in render(check("waits"))


def test_the_hinted_design_passes_in_another_shape_of_block(check):
    assert check("a thread a square").score == 100


def test_loads_of_one_value_are_pointed_to_constant_memory(check):
    assert "in constant memory" in render(check("global weights"))


def test_a_file_has_one_time_whatever_the_secret(check):
    times = {check("solution", key).counts[TIME] for key in (PRACTICE_KEY, b"one", b"another")}
    assert times == {Budgets.load(HISTOGRAM).solution[TIME]}


@pytest.mark.parametrize("name", ["WarpReduce", "BlockScan"])
def test_another_good_design_earns_full_marks(check, name):
    assert (check(name).reasons, check(name).score) == ([], 100)


@pytest.mark.parametrize(
    ("name", "reason"), [("skips", "wrong_answer"), ("overruns", "out_of_bounds")]
)
def test_the_timed_size_must_be_right_too(check, name, reason):
    assert reason in check(name).reasons
    assert (check(name).score, check(name).predicted_milliseconds) == (0, None)


def test_knowing_the_published_answer_earns_nothing(check):
    assert check("knows the answer").passed
    graded = check("knows the answer", b"secret")
    assert graded.reasons == [TIME]
    assert "secret numbers" in render(graded)


@pytest.mark.parametrize(("name", "seconds"), [("never ends", 2), ("one long block", 30)])
def test_too_much_to_simulate_is_over_budget_and_still_right(check, monkeypatch, name, seconds):
    monkeypatch.setattr(check_module, "_TIMED_ALLOWANCE", 1)
    verdict = check(name, cpu_seconds=seconds)
    assert verdict.reasons == [TIME]
    assert [criterion.passed for criterion in verdict.criteria] == [True, True, False]
