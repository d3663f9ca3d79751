"""Each lab says which calls it allows, and all are marked with one nvcc."""

import os
import re
from dataclasses import replace
from pathlib import Path

import pytest
from batches import Batches, changed

from kernel_workbook.labs.builder import Builder
from kernel_workbook.labs.catalog import find_lab
from kernel_workbook.labs.check import Checker
from kernel_workbook.labs.pinned_nvcc import pinned_folder
from kernel_workbook.labs.secret import PRACTICE_KEY
from kernel_workbook.labs.source import Source
from kernel_workbook.labs.spec import Budget, LabError

WARMUP, STREAMS = find_lab("warmup"), find_lab("norm-streams")
LAUNCH = "  scale_and_shift<<<"


def first(statement):
    return changed(WARMUP.solution, (LAUNCH, f"{statement}\n{LAUNCH}"))


COPY = first("cudaMemcpyAsync(y, x, 4, cudaMemcpyDeviceToDevice, stream);")
COPY_ON_DEFAULT = first("cudaMemcpy(y, x, 4, cudaMemcpyDeviceToDevice);")
STREAM = first("cudaStreamCreate(&stream);")
ALLOCATION = first("\n#define JOIN(a, b) a##b\nvoid* p; JOIN(cuda, Malloc)(&p, 4);")
LIBRARY = "#include <cub/device/device_for.cuh>\n" + first(
    "cub::DeviceFor::Bulk(n, [=] __device__(int i) { y[i] = 0; }, stream);"
)
# A kernel can reach pinned memory, and the host can do the work there.
WITHOUT_COPIES = changed(
    STREAMS.starter,
    ("cudaMemcpyAsync(on_card, x, bytes, cudaMemcpyHostToDevice, stream);", "memcpy(y, x, bytes);"),
    ("(on_card, columns)", "(y, columns)"),
    ("cudaMemcpyAsync(y, on_card, bytes, cudaMemcpyDeviceToHost, stream);", ""),
)
CASES = {
    "copy": (WARMUP, COPY, ["copies"], []),
    "copy refused": (WARMUP, COPY, ["streams", "libraries"], ["host_work"]),
    "copy elsewhere": (WARMUP, COPY_ON_DEFAULT, ["copies"], ["other_stream"]),
    "stream": (WARMUP, STREAM, ["streams"], []),
    "stream refused": (WARMUP, STREAM, ["copies", "libraries"], ["other_stream"]),
    "library": (WARMUP, LIBRARY, ["libraries"], []),
    "library refused": (WARMUP, LIBRARY, ["copies", "streams"], ["library"]),
    "allocation": (WARMUP, ALLOCATION, ["copies", "streams", "libraries"], ["host_work"]),
    "pinned": (STREAMS, WITHOUT_COPIES, ["copies", "streams"], ["host_work"]),
}


@pytest.fixture(scope="module")
def batches(builder, tmp_path_factory):
    files = list(dict.fromkeys(case[:2] for case in CASES.values()))
    return Batches(builder, files, tmp_path_factory.mktemp("batches"))


@pytest.mark.parametrize(("lab", "text", "allows", "reasons"), CASES.values(), ids=CASES)
def test_a_lab_allows_what_it_names_and_no_more(batches, lab, text, allows, reasons):
    checker = Checker(replace(lab.spec, allows=allows), PRACTICE_KEY, batches, None)
    assert checker.check(Source("mine.cu", text)).reasons == reasons


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"allows": ["copy"]}, "choose from"),
        ({"allows": "copies"}, "choose from"),
        ({"allows": ["copies"], "pinned": ["n"]}, "no array"),
        ({"pinned": ["x"]}, "need allows"),
        ({"kind": "project"}, "ranks by time"),
        ({"on_host": True, "budgets": [Budget("predicted_time")]}, "not predicted"),
    ],
)
def test_a_lab_that_cannot_work_is_refused(fields, message):
    with pytest.raises(LabError, match=message):
        replace(WARMUP.spec, **fields)


@pytest.fixture
def other_toolkit(builder, tmp_path, monkeypatch):
    """A build folder, on a machine whose nvcc says that it is 12.8."""
    nvcc = tmp_path / "nvcc"
    nvcc.write_text(
        '#!/bin/sh\n[ "$1" = --version ] && echo "release 12.8, V12.8.93" && exit\n'
        f'exec "{builder.toolchain.compiler[0]}" "$@"\n'
    )
    nvcc.chmod(0o755)
    monkeypatch.setenv("CUDACXX", str(nvcc))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    folder = tmp_path / "build"
    folder.mkdir()
    own = Path(os.environ["KWB_BUILD_DIR"])
    (folder / "CMakeCache.txt").write_bytes((own / "CMakeCache.txt").read_bytes())
    (folder / "lab-toolchain.txt").write_text("version=1\nis_pinned=0\n")
    return folder


def test_another_nvcc_gives_way_to_the_pinned_one(builder, other_toolkit, tmp_path, monkeypatch):
    fetched = tmp_path / "cache/kernel-workbook/nvcc-13.0.88/nvidia/cu13/bin/nvcc"
    fetched.parent.mkdir(parents=True)
    fetched.write_text(f'#!/bin/sh\nexec "{builder.toolchain.compiler[0]}" "$@"\n')
    fetched.chmod(0o755)
    folder = pinned_folder(other_toolkit)
    library = re.search("observed_libraries=([^;]+)", (folder / "cpu-toolchain.txt").read_text())
    Path(library[1]).touch()  # which saves building it
    monkeypatch.setenv("KWB_BUILD_DIR", str(other_toolkit))
    marking = Builder.prepare(use_gpu=False, build=False)
    assert marking.toolchain.compiler[0] == str(fetched)
    assert Path(marking.driver[0]).is_relative_to(folder)


def test_without_the_pinned_nvcc_checks_go_on_with_a_warning(other_toolkit, monkeypatch, capfd):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.delenv("PIP_FIND_LINKS", raising=False)
    assert pinned_folder(other_toolkit) == other_toolkit
    assert "marks may differ" in capfd.readouterr().err
