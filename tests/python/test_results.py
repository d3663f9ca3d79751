import json

import pytest
from toy_book import document, entries, write

from kernel_workbook.figures import significant, times
from kernel_workbook.peers import read_peers
from kernel_workbook.results import read_recording, short_card_name
from kernel_workbook.stored import MissingResultsError, ResultsError, ResultsWarning


@pytest.fixture
def read(tmp_path):
    return lambda content: read_recording(write(tmp_path / "toy.json", content))


def test_median_and_spread_ignore_an_outlier(read):
    recording = read(document())
    run = recording.run("baseline")
    assert (run.ms, run.spread, run.gbs) == pytest.approx((8, 0.04, 25))
    assert recording.run("best").variant == "tree"
    assert recording.limit_ms(run) == pytest.approx(0.1)
    assert recording.sweep == ["scene-100", "scene-1000"]


@pytest.mark.parametrize(("unit", "factor"), [("ns", 1e6), ("us", 1e3), ("s", 1e-3)])
def test_other_time_units(read, unit, factor):
    content = document()
    for entry in content["benchmarks"]:
        entry.update(time_unit=unit, real_time=entry["real_time"] * factor)
    assert read(content).run("staged").ms == pytest.approx(4)


def test_aggregates_alone(read):
    content = document()
    content["benchmarks"] = [e for e in content["benchmarks"] if e["run_type"] == "aggregate"]
    assert read(content).run("staged").ms == 4


def test_one_repetition(read):
    run = read(document() | {"benchmarks": entries("tree/total/garden", 1)[:1]}).run("tree")
    assert (run.ms, run.spread, run.input) == (0.96, 0, "garden")


def test_a_filtered_run_names_what_is_missing(read):
    recording = read(document() | {"benchmarks": entries("tree/total/scene-1000", 1)})
    assert [run.variant for run in recording.steps()] == ["tree"]
    with pytest.raises(MissingResultsError, match="baseline/total/scene-1000 on the H100"):
        recording.run("baseline")


@pytest.mark.parametrize("fault", [{"wrong": 3}, {"error_occurred": True}])
def test_failed_runs_are_left_out(read, fault):
    content = document()
    content["benchmarks"] += entries("cheat/total/scene-1000", 0.01, **fault)
    content["benchmarks"] += entries("racy/total/scene-1000", 1, wrong=3, unsafe=1)
    with pytest.warns(ResultsWarning, match="cheat/total"):
        recording = read(content)
    assert recording.variants == ["baseline", "staged", "tree", "racy"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (document(build_type="Debug"), "Debug build"),
        (document(backend="cpu"), "CPU backend"),
        (document(kwb_format="2"), "has format 2"),
        (document() | {"benchmarks": []}, "no successful run"),
        ({"context": {}, "benchmarks": []}, "no field 'kwb_format'"),
        ([1, 2], "is not the JSON"),
        (json.dumps(document())[:500], "interrupted"),
        ("", "not complete JSON"),
    ],
    ids=["debug", "cpu", "newer", "no runs", "foreign", "list", "cut short", "empty"],
)
def test_unusable_files_are_explained(read, content, message):
    with pytest.raises(ResultsError, match=message) as error:
        read(content)
    assert "toy.json" in str(error.value)


def test_two_cards_are_not_merged(tmp_path):
    ours = write(tmp_path / "a.json", document())
    with pytest.raises(ResultsError, match="on the T4"):
        read_recording(ours, write(tmp_path / "b.json", document(card="Tesla T4")))


def test_a_bad_card_does_not_hide_the_others(toy):
    write(toy.results / "my-T4" / "toy.json", document(build_type="Debug"))
    write(toy.results / "A100" / "toy.json", document())
    with pytest.warns(ResultsWarning, match="Debug"):
        assert [r.card for r in toy.chapter("toy").recordings()] == ["H100", "A100"]


def test_a_gain_is_right_for_times_and_for_rates(toy):
    source = read_peers(toy.chapter("toy").folder / "peers.json").source
    assert [figure.gain for figure in source.figures] == [1.5, 4]
    assert source.headline.case == "small"


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("NVIDIA H100 80GB HBM3", "H100"),
        ("NVIDIA A100-SXM4-40GB", "A100 SXM4"),
        ("NVIDIA GeForce RTX 4070 Laptop GPU", "RTX 4070 Laptop"),
    ],
)
def test_card_names(name, short):
    assert short_card_name(name) == short


def test_figures():
    values = (0, 0.04213, 1.88, 9.996, 398.4, 1211.2)
    assert [significant(v) for v in values] == ["0", "0.0421", "1.88", "10.0", "398", "1,211"]
    assert [times(v) for v in (0.987, 2, 71.26)] == ["0.99×", "2.00×", "71.3×"]
