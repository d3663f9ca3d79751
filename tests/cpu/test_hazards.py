"""Each hazard is found where it is marked in programs/hazards.cu, and its twin is clean."""

import json
import os
from pathlib import Path

import pytest
from compare_with_gpu import hazard_cases, observe

BUILD = Path(os.environ.get("KWB_BUILD_DIR", "build"))
PROGRAM = BUILD / "tests/cpu-hazards-observed"
CASES = hazard_cases()


@pytest.mark.parametrize("name", CASES)
def test_the_hazard_is_found_and_no_other(name):
    if name == "misaligned_global" and "-Xclang" in (BUILD / "cpu-toolchain.txt").read_text():
        pytest.skip("clang does not check the alignment of a struct that is copied whole")
    kind, lines = CASES[name]
    (hazard,) = observe(PROGRAM, "faulty", name)[0]["hazards"]
    assert (hazard["kind"], hazard["kernel"]) == (kind, f"{name}<true>")
    assert hazard["file"] == hazard["other_file"] == "tests/cpu/programs/hazards.cu"
    assert lines <= {hazard["line"], hazard["other_line"]}
    assert hazard["hint"]


@pytest.mark.parametrize("seed", ["", "1", "2", "3"])
def test_the_twins_are_clean_and_right(seed):
    report, output = observe(PROGRAM, "clean", KWB_SEED=seed)
    assert report["hazards"] == []
    results = {name: rest for name, *rest in map(str.split, output.splitlines())}
    assert set(results) == set(CASES)
    assert {status for status, *_ in results.values()} == {"cudaSuccess"}
    assert results["volatile_sum"][1] == "496"
    assert results["last_block_sums"][1:] == ["0", "4"]
    assert results["under_lock"][2] == "128"


def test_a_seed_shows_the_wrong_answer_of_a_race():
    def answer(seed):
        report, output = observe(PROGRAM, "faulty", "volatile_sum", KWB_SEED=seed)
        assert [hazard["kind"] for hazard in report["hazards"]] == ["shared_race"]
        return output.split()[2]

    assert answer("") == "496"
    assert answer("1") == answer("1") != "496"


def test_compute_sanitizer_found_nothing_that_inspect_misses():
    recorded = json.loads((Path(__file__).parent / "recorded/H100.json").read_text())
    assert {name for name, found in recorded["hazards"].items() if found} <= set(CASES)
