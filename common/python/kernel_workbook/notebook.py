"""What a notebook's first cell calls, at home or on a hosted service."""

import subprocess
from dataclasses import dataclass

from .book import Book, Chapter
from .commands.machine import has_gpu
from .stored import ResultsError
from .tables.markers import render_table


def set_up(name: str) -> Chapter:
    """Returns the chapter. A fresh machine first builds it, and measures it if there is a GPU."""
    chapter = Book.find().chapter(name)
    if not chapter.program.exists():
        if not _kwb(chapter.book, "build", chapter.program.name):
            print("The build failed. The recorded runs can still be plotted.")
        elif has_gpu():
            _kwb(chapter.book, "record", name)
    print(f"{name} has recorded runs from: {', '.join(chapter.cards()) or 'no card'}")
    return chapter


def build_kernels(chapter: Chapter) -> None:
    """Builds the Python modules, unless they are there."""
    if not any((chapter.book.build_dir / "python").glob("_cpu.*")):
        _kwb(chapter.book, "build", "kwb_python")


@dataclass(frozen=True, repr=False)
class Table:
    """Markdown, which a notebook displays as such."""

    text: str

    def _repr_markdown_(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return self.text


def table(marker: str) -> Table:
    """Any of the lessons' tables, as in `table("ladder knn card=H200")`."""
    try:
        return Table(render_table(Book.find(), marker))
    except ResultsError as error:
        return Table(f"No table: {error}")


def _kwb(book: Book, *arguments: str) -> bool:
    """A notebook shows only what Python prints, so the command's output is passed on."""
    with subprocess.Popen(
        ["bash", str(book.root / "kwb"), *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        for line in process.stdout or ():
            print(line, end="", flush=True)
    return process.returncode == 0
