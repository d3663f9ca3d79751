"""Measures chapters on this machine's card with the built-in inputs, for the notebooks to plot."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from ..book import READER_PREFIX, Book, Chapter
from ..results import read_recording
from ..stored import ResultsError


def main(argv: list[str], book: Book | None = None) -> int:
    parser = argparse.ArgumentParser(prog="./kwb record", description=__doc__)
    parser.add_argument("chapters", nargs="*", metavar="CHAPTER", help="default: all")
    parser.add_argument(
        "--as",
        dest="folder",
        metavar="CARD",
        type=_folder_name,
        help=f"the folder in notebooks/results (default: {READER_PREFIX} and the card's name)",
    )
    arguments = parser.parse_args(argv)

    book = book or Book.find()
    status = 0
    for name in arguments.chapters or [chapter.name for chapter in book.chapters]:
        try:
            print(f"Measuring {name}...", flush=True)
            print(f"Saved {record(book.chapter(name), arguments.folder)}")
        except (OSError, ResultsError) as error:
            print(f"kwb: {name} was not recorded: {error}", file=sys.stderr)
            status = 1
    if not status:
        print("./kwb notebooks plots these runs beside the other cards'.")
    return status


def record(chapter: Chapter, folder: str | None) -> Path:
    """An earlier recording is replaced only by one that is whole and usable."""
    with tempfile.TemporaryDirectory() as temporary:
        fresh = Path(temporary) / f"{chapter.name}.json"
        flags = ["--sweep", "--backend", "gpu", f"--benchmark_out={fresh}"]
        done = subprocess.run(
            [chapter.program, "bench", *flags], capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise ResultsError(done.stderr.strip() or f"it ended with status {done.returncode}")
        card = re.sub(r"\W+", "-", read_recording(fresh).card)
        path = chapter.book.results / (folder or READER_PREFIX + card) / fresh.name
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        shutil.copyfile(fresh, partial)
        return partial.replace(path)


def _folder_name(text: str) -> str:
    if not re.fullmatch(r"\w[\w-]*", text) or text == "inspect":
        raise argparse.ArgumentTypeError("use letters, digits and dashes, as in H200 or RTX-4070")
    return text
