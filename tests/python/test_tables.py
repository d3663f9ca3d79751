import json

import pytest
from toy_book import block, document, entries, filled, write

from kernel_workbook import plots, tables
from kernel_workbook.stored import ResultsError
from kernel_workbook.tables.markers import render_table

LESSON = "Before.\n\n<!-- table: ladder toy -->\nstale\n<!-- end -->\n\nAfter.\n"


@pytest.mark.parametrize(
    ("marker", "expected"),
    [
        ("map toy", "| 0. `baseline` | Idea 0. | – |\n| 1. `staged` | Idea 1. | 2.00× |"),
        ("ladder toy", "| `tree` | Idea 2. | 0.500 | 4.0% | 16.0× | 8.00× |"),
        ("step toy variant=best", "**0.500 ms**, 8.00× the speed of `staged`, 16.0× the speed of"),
        ("step toy variant=staged", "**4.00 ms**, 2.00× the speed of `baseline`.\n"),
        ("step toy variant=baseline stage=build", "stage `build`: **2.00 ms**.\n"),
        ("step toy variant=staged against=tree", "0.12× the speed of `tree`"),
        ("stages toy", "| `staged` | 4.00 | 1.00 |"),
        ("sizes toy rows=best:The_last", "| The last | 0.0500 | 0.500 |"),
        ("memory toy", "| `tree` | 0.0320 | 32.0 |"),
        ("limit toy", "| `total` | scene-1000 | 200 | 0.100 | 0.500 | 5.00× |"),
        ("source toy", "| other | V100 | 50 GB/s | 200 GB/s | 4.00× |"),
        ("workloads toy", "| `tree` over the fastest peer | **3.00×** |"),
        ("workloads toy", "- garden: a scan\n- fast: tuned\n"),
        ("inspect toy", "| `baseline` | 400 | 25.0 | 0 | 0 | 14.0 | 1 |"),
        ("inspect toy kernel=sort columns=sectors,hazards", "| `baseline` | 400 | – |"),
        ("inspect toy rows=tree columns=lines_per_request", "| `tree` | 1.0 |"),
        (
            "headline",
            "| garden: 1.00 ms | 16.0× | **3.00×** over fast | 3.00× over fast (garden, `total`) |",
        ),
        ("grid toy rows=staged,tree unit=speedup inputs=garden", "| `tree` | 8.00× |"),
        ("grid toy rows=tree stages=total,build unit=gbs", "| `tree` | 400 | 1,600 |"),
        ("grid toy rows=tree unit=items", "| `tree` | 1,000 |"),
        ("grid toy pattern={row}{column} rows=t columns=ree,ame", "| t | 0.500 | – |"),
    ],
)
def test_figures(toy, marker, expected):
    assert expected in render_table(toy, marker)


def test_a_recorded_peer_counts_among_the_peers(toy):
    content = document({"garden": 2})
    content["benchmarks"] += entries("library/total/garden", 0.5, peer=1, step=-1)
    write(toy.results / "H100" / "toy-workloads.json", content)
    assert "| **0.50×** |" in render_table(toy, "workloads toy")


def test_a_mode_has_a_file_and_peers_of_its_own(toy):
    content = document({"garden": 2})
    content["benchmarks"] += entries("radius/total/garden", 4, step=-1)
    write(toy.results / "H100" / "toy-workloads-radius.json", content)
    shown = render_table(toy, "workloads toy mode=radius")
    assert "| `radius` over the fastest peer | **1.25×** |" in shown
    assert "slow" not in shown
    assert "baseline" not in shown


def test_the_headline_takes_no_credit_for_a_slow_peer(toy):
    write(toy.results / "H100" / "toy-workloads.json", document({"garden": 0.25}))
    assert "| garden: 0.125 ms | 16.0× | **16.0×** over our baseline |" in render_table(
        toy, "headline"
    )


def test_the_worst_case_need_not_have_a_peer(toy):
    content = document({"garden": 2})
    content["benchmarks"] += entries("baseline/total/short", 3) + entries("tree/total/short", 2)
    write(toy.results / "H100" / "toy-workloads.json", content)
    assert "**3.00×** over fast | 1.50× over our baseline (short, `total`)" in render_table(
        toy, "headline"
    )


def test_the_worst_case_is_a_stage_only_where_a_peer_was_timed(toy):
    content = document({"garden": 2})
    content["benchmarks"] += entries("cub/build/garden", 0.5, peer=1)
    content["benchmarks"] += entries("baseline/build/short", 1) + entries("tree/build/short", 4)
    write(toy.results / "H100" / "toy-workloads.json", content)
    assert "over cub (garden, `build`)" in render_table(toy, "headline")


def test_the_usual_case_is_the_median(toy):
    content = document({"garden": 2, "lawn": 2, "park": 2})
    content["benchmarks"] += entries("cub/total/lawn", 9, peer=1) + entries(
        "cub/total/park", 2, peer=1
    )
    write(toy.results / "H100" / "toy-workloads.json", content)
    assert "**3.00×** over fast | 2.00× over cub (park, `total`)" in render_table(toy, "headline")


def test_peers_of_one_card_are_not_compared_with_another(toy):
    write(toy.results / "H200" / "toy.json", document())
    write(toy.results / "H200" / "toy-workloads.json", document({"garden": 2}))
    assert "fast" not in render_table(toy, "workloads toy card=H200")


def test_a_readers_recording_changes_no_table(toy):
    write(toy.results / "H200" / "toy.json", document({"scene-1000": 0.5}))
    before = render_table(toy, "cards toy")
    write(toy.results / "my-T4" / "toy.json", document())
    assert "| `tree` | 0.500 | 16.0× | 0.250 | 16.0× |" in before
    assert render_table(toy, "cards toy") == before


@pytest.mark.parametrize(
    ("marker", "message"),
    [
        ("stairs toy", "no table 'stairs'"),
        ("ladder", "one chapter"),
        ("ladder other", "no chapter 'other'"),
        ("ladder toy rows=tre", "no variant 'tre'; there are: baseline"),
        ("ladder toy stage=query", "no stage 'query'"),
        ("ladder toy input=lawn", "no input 'lawn'"),
        ("ladder toy card=T4", "no recording for 'T4'"),
        ("ladder toy stgae=build", "not stgae"),
        ("inspect toy kernel=scan", "no kernel's name has 'scan'; there are: sort, search"),
        ("grid toy unit=mph", "no unit 'mph'"),
    ],
)
def test_mistakes_are_named(toy, marker, message):
    with pytest.raises(ResultsError, match=message):
        render_table(toy, marker)


def test_check_fails_until_the_table_is_regenerated(toy, capsys):
    lesson = write(toy.chapter("toy").lesson, LESSON)
    assert tables.main(["--check"], toy) == 1
    assert "-stale" in capsys.readouterr().out
    assert lesson.read_text() == LESSON

    assert tables.main([], toy) == 0
    assert lesson.read_text().startswith("Before.\n")
    assert lesson.read_text().endswith("<!-- end -->\n\nAfter.\n")
    assert tables.main(["--check"], toy) == 0

    write(toy.results / "H100" / "toy.json", document({"scene-1000": 1.1}))
    assert tables.main(["--check"], toy) == 1


def test_a_missing_end_loses_no_prose(toy, capsys):
    text = "<!-- table: ladder toy -->\nProse.\n" + LESSON
    lesson = write(toy.chapter("toy").lesson, text)
    assert tables.main([], toy) == 2
    assert "line 1: this table has no <!-- end -->" in capsys.readouterr().err
    assert lesson.read_text() == text


def test_an_example_in_a_code_block_is_left_alone(toy):
    text = f"```markdown\n{LESSON}```\n"
    assert filled(toy, text) == text


def test_the_readmes_picture_follows_the_recorded_runs(toy):
    write(toy.root / "README.md", "![Speed-ups](docs/speedups.png)\n")
    assert tables.main(["--check"], toy) == 1
    assert tables.main([], toy) == 0
    assert tables.main(["--check"], toy) == 0
    write(toy.results / "H100" / "toy.json", document({"scene-1000": 1.1}))
    assert tables.main(["--check"], toy) == 1


def test_one_bad_marker_stops_no_other(toy, capsys):
    bad = "<!-- table: step toy variant=new -->\nkept\n<!-- end -->\n"
    lesson = write(toy.chapter("toy").lesson, bad + LESSON)
    assert tables.main([], toy) == 2
    assert "line 1: there is no variant 'new'" in capsys.readouterr().err
    assert lesson.read_text().startswith(bad)
    assert "16.0×" in lesson.read_text()


@pytest.mark.parametrize(
    ("marker", "expected"),
    [
        ("time toy variant=best", "0.500 ms"),
        ("time toy variant=staged stage=build input=garden", "2.00 ms"),
        ("gain toy variant=tree", "8.00×"),
        ("gain toy variant=tree against=baseline", "16.0×"),
        ("inspect toy variant=baseline kernel=search column=sectors", "9,600"),
        ("inspect toy variant=baseline column=sectors against=tree", "250×"),
    ],
)
def test_a_value_in_a_sentence(toy, marker, expected):
    value = f"<!-- value: {marker} -->{{}}<!-- end -->"
    sentence = f"It is {value}, or {value}.\n"
    assert filled(toy, sentence.format("old", "")) == sentence.format(expected, expected)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("<!-- value: time toy variant=tree --><!-- end --> it is.", "must not begin a line"),
        ("- <!-- value: time toy variant=tree --><!-- end -->", "must not begin a line"),
        ("It is <!-- value: time toy variant=tree -->.", "no <!-- end --> on its line"),
        ("It is <!-- value: gain toy variant=baseline --><!-- end -->", "no step comes before"),
    ],
)
def test_mistakes_in_values_are_named(toy, line, message):
    with pytest.raises(ResultsError, match=message):
        filled(toy, line)


@pytest.fixture
def older_card(toy):
    """Recorded before `staged` was written, and when `detour` was still a step."""
    content = json.dumps(document()).replace("staged", "detour")
    write(toy.results / "H200" / "toy.json", content)
    return toy


@pytest.mark.parametrize(
    ("marker", "expected"),
    [
        ("cards toy", "| `staged` | 4.00 | 2.00× | – | – |"),
        ("ladder toy card=H200", "| – |\n| `tree` | Idea 2. | 0.500 | 4.0% | 16.0× | – |"),
        ("map toy card=H200", "| 1. `staged` | Idea 1. | – |"),
        ("step toy card=H200 variant=staged", "`staged` has not been recorded on this card"),
        ("grid toy card=H200 rows=staged,tree", "|---|---:|\n| `tree` | 0.500 |"),
    ],
)
def test_a_card_may_lack_a_newer_step(older_card, marker, expected):
    assert expected in render_table(older_card, marker)


def test_plots_of_a_card_that_lacks_a_step(older_card):
    assert "1.00× at baseline" in filled(older_card, block("plot: toy card=H200 until=staged"))
    (axes,) = plots.speedups(older_card.chapter("toy")).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["baseline", "staged", "tree"]


def test_the_reference_card_may_not_be_older(older_card):
    (older_card.results / "H200" / "toy.json").replace(older_card.results / "H100" / "toy.json")
    with pytest.raises(ResultsError, match="steps that the chapter lacks: detour"):
        render_table(older_card, "ladder toy")
