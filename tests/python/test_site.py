import pytest
from toy_book import write

from kernel_workbook import site


@pytest.fixture
def out(tmp_path):
    return tmp_path / "site"


def build(toy, out):
    return site.main(["--html", str(out)], toy)


def test_a_step_shows_its_diff(toy, out):
    write(toy.chapter("toy").lesson, "# 1. Toy\n\n[step](v1_staged.cu#L2)\n")
    assert build(toy, out) == 0
    folder = out / "chapters" / "01_toy"
    assert 'href="v1_staged.cu.html#L2"' in (folder / "index.html").read_text()
    rows = (folder / "v1_staged.cu.html").read_text().splitlines()
    assert any('"removed"' in row and "only_baseline" in row for row in rows)
    assert any('"added"' in row and "only_staged" in row for row in rows)


def test_solutions_stay_out_even_when_linked(toy, out):
    lab = toy.chapter("toy").folder / "labs" / "first"
    write(lab / "README.md", "# A lab\n\n[answer](solution.cu), [all labs](..)\n")
    write(lab / "starter.cu", "int begin_here;\n")
    write(lab / "solution.cu", "int the_answer;\n")
    assert build(toy, out) == 0
    everything = "".join(path.read_text() for path in out.rglob("*") if path.is_file())
    assert "begin_here" in everything
    assert "the_answer" not in everything
    assert "solution" not in everything


@pytest.mark.parametrize("link", ["nowhere.md", "#no-such-heading", "v0_baseline.cu#L99"])
def test_broken_links_fail(toy, out, capsys, link):
    write(toy.chapter("toy").lesson, f"# 1. Toy\n\n[good](#1-toy) [bad]({link})\n")
    assert build(toy, out) == 1
    assert capsys.readouterr().err == f"kwb: broken link: chapters/01_toy/README.md: {link}\n"


def test_a_folder_of_other_files_is_refused(toy, out, capsys):
    mine = write(out / "index.html", "mine")
    assert build(toy, out) == 2
    assert "holds other files" in capsys.readouterr().err
    assert mine.read_text() == "mine"


def test_a_rebuild_removes_old_pages_and_nothing_else(toy, out):
    page = write(toy.root / "docs" / "old.md", "# Old\n")
    build(toy, out)
    assert (out / "docs" / "old.html").exists()
    mine = write(out / "CNAME", "mine")
    page.unlink()
    assert build(toy, out) == 0
    assert not (out / "docs" / "old.html").exists()
    assert mine.exists()


def test_a_failing_notebook_keeps_the_earlier_site(toy, out, capsys):
    build(toy, out)
    earlier = (out / "index.html").read_text()
    cell = {"cell_type": "code", "source": "1 / 0", "metadata": {}, "outputs": []}
    cell["execution_count"] = None
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [cell]}
    write(toy.root / "notebooks" / "01_toy.ipynb", notebook)
    assert build(toy, out) == 2
    assert "ZeroDivisionError" in capsys.readouterr().err
    assert (out / "index.html").read_text() == earlier
