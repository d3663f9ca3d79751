"""`./kwb tables`: generates the figures in the lessons and the README from the recorded runs."""

import argparse
import difflib
import sys
from pathlib import Path

from ..book import Book
from ..stored import ResultsError
from . import picture
from .markers import fill_tables


def main(argv: list[str], book: Book | None = None) -> int:
    parser = argparse.ArgumentParser(prog="./kwb tables", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="default: all pages")
    parser.add_argument("--check", action="store_true", help="change nothing; fail if one differs")
    arguments = parser.parse_args(argv)

    book = book or Book.find()
    jobs = [(_update_page, path) for path in arguments.files or book.documents()]
    if not arguments.files and (image := picture.path_of(book)):
        jobs.append((_update_picture, image))
    status = 0
    for update, path in jobs:
        try:
            status = max(status, update(book, path, check=arguments.check))
        except (OSError, UnicodeError, ResultsError) as error:
            print(f"{path}: {error}", file=sys.stderr)
            status = 2
    return status


def _update_picture(book: Book, path: Path, *, check: bool) -> int:
    if picture.is_current(book, path):
        return 0
    if check:
        return _report_stale(path)
    picture.draw(book, path)
    print(f"updated {path}")
    return 0


def _update_page(book: Book, path: Path, *, check: bool) -> int:
    old = path.read_text(encoding="utf-8")
    new = fill_tables(book, old)
    if new == old:
        return 0
    if not check:
        path.write_text(new, encoding="utf-8")
        print(f"updated {path}")
        return 0
    lines = old.splitlines(keepends=True), new.splitlines(keepends=True)
    sys.stdout.writelines(difflib.unified_diff(*lines, str(path), "the recorded runs", n=1))
    return _report_stale(path)


def _report_stale(path: Path) -> int:
    print(f"{path} differs from the recorded runs: run ./kwb tables", file=sys.stderr)
    return 1
