"""A one-chapter workbook with round numbers, so that tests can state what they expect."""

import json
import statistics
from itertools import product
from pathlib import Path

from kernel_workbook.book import Book
from kernel_workbook.stored import ResultsError
from kernel_workbook.tables.markers import fill_tables
from kernel_workbook.tables.page import Page

STEPS = {"baseline": 8.0, "staged": 4.0, "tree": 0.5}  # ms on scene-1000
JITTER = (0.96, 0.97, 0.98, 0.99, 1.0, 1.01, 1.02, 1.03, 1.5)
PEERS = {
    "version": 1,
    "source": {
        "title": "a pull request",
        "url": "https://example.org/1",
        "card": "T4",
        "variant": "staged",
        "figures": [
            {"case": "small", "before": 3, "after": 2, "unit": "ms"},
            {"case": "other", "before": 50, "after": 200, "unit": "GB/s", "card": "V100"},
        ],
    },
    "card": "H100",
    "method": "by events",
    "workloads": {"garden": "a scan"},
    "peers": [
        {"name": "slow", "ms": {"total": {"garden": 9.0}}},
        {
            "name": "fast",
            "note": "tuned",
            "ms": {"total": {"garden": 3.0}, "radius": {"garden": 5.0}},
        },
    ],
}


def entries(name, ms, **counters):
    """Nine repetitions and the aggregates, as Google Benchmark writes them."""
    name += "/iterations:1/manual_time"
    counters = {"items": 1000, "min_bytes": 2e8, "min_flops": 4e8, "wrong": 0, **counters}
    common = {"run_name": name, "time_unit": "ms", "repetitions": 9, **counters}
    times = [ms * factor for factor in JITTER]
    rows = [{**common, "name": name, "run_type": "iteration", "real_time": t} for t in times]
    for kind in (statistics.mean, statistics.median, statistics.stdev):
        label = kind.__name__
        aggregate = {"run_type": "aggregate", "aggregate_name": label, "real_time": kind(times)}
        rows.append({**common, "name": f"{name}_{label}", **aggregate})
    return rows


def document(inputs=None, **context):
    rows = []
    for input_name, scale in (inputs or {"scene-100": 0.1, "scene-1000": 1}).items():
        for index, (variant, ms) in enumerate(STEPS.items()):
            for stage, share in (("total", 1), ("build", 0.25)):
                name = f"{variant}/{stage}/{input_name}"
                rows += entries(name, ms * scale * share, step=index, scratch_bytes=16000 * index)
    usual = {
        "kwb_format": "1",
        "chapter": "toy",
        "backend": "gpu",
        "card": "NVIDIA H100 80GB HBM3",
        "build_type": "Release",
        "read_bandwidth_gbs": "2000",
        "default_input": "scene-1000",
        "variants": ",".join(STEPS),
    }
    return {"context": usual | context, "benchmarks": rows}


def counts(requests, sectors, lanes):
    figures = ("requests", "sectors", "cache_lines", "passes")
    parts = product(("global", "shared"), ("load", "store", "atomic"), figures)
    names = ["_".join(words) for words in parts]
    zeros = dict.fromkeys([*names, "shared_bank_conflicts", "atomics", "barriers"], 0)
    loads = {"global_load_requests": requests, "global_load_sectors": sectors}
    return zeros | loads | {"global_load_cache_lines": sectors // 4, "active_lanes": lanes}


def kernel(variant, name, figures, space, stride):
    warp = {"space": space, "operation": "load", "bytes": 4}
    warp["addresses"] = [stride * lane for lane in range(31)] + [None]
    line = {
        "file": "a/b.cu",
        "line": 7,
        "source": "  x = a[i];",
        "warps": [warp],
        **counts(*figures),
    }
    return {"variant": variant, "name": name, "sampled": False, "lines": [line], **counts(*figures)}


INSPECTION = {
    "version": 1,
    "input": "scene-64",
    "stage": "total",
    "kernels": [
        kernel("baseline", "sort", (100, 400, 32), "global", 4),
        kernel("baseline", "search", (300, 9600, 8), "global", 320),
        kernel("staged", "search", (10, 40, 32), "shared", 8),
        kernel("tree", "search", (10, 40, 32), "global", 4),
    ],
    "hazards": [{"variant": "baseline", "kernel": "search"}],
}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def write_program(path, script):
    write(path, f"#!/bin/bash\n{script}\n").chmod(0o755)


def make(root: Path) -> Book:
    chapter = root / "chapters" / "01_toy"
    write(root / "README.md", "# Toy book\n\n[The lesson](chapters/01_toy/README.md)\n")
    write(chapter / "CMakeLists.txt", "")
    write(chapter / "README.md", "# 1. Toy\n")
    write(chapter / "peers.json", PEERS)
    for index, name in enumerate(STEPS):
        registration = f'KWB_VARIANT(Op, {{.name = "{name}",\n .idea = "Idea " "{index}."}}, {{}});'
        write(chapter / f"v{index}_{name}.cu", f"int same;\nint only_{name};\n{registration}\n")
    results = root / "notebooks" / "results"
    write(results / "H100" / "toy.json", document())
    write(results / "H100" / "toy-workloads.json", document({"garden": 2}))
    write(results / "inspect" / "toy.json", INSPECTION)
    return Book(root)


def block(marker):
    return f"<!-- {marker} -->\n<!-- end -->\n"


def filled(book, text):
    """The text as it would stand in the lesson."""
    page = Page(book.chapter("toy").folder)
    text = fill_tables(book, text, page)
    if page.problems:
        raise ResultsError("\n".join(page.problems))
    return text
