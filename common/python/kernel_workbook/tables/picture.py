"""The README's picture, which is kept in step with the recorded runs as the tables are."""

from pathlib import Path

from ..book import REFERENCE_CARD, Book

PICTURE = "docs/speedups.png"


def path_of(book: Book) -> Path | None:
    """None if the README does not show the picture."""
    is_shown = PICTURE in (book.root / "README.md").read_text(encoding="utf-8")
    return book.root / PICTURE if is_shown else None


def is_current(book: Book, path: Path) -> bool:
    """Pixels differ between versions of matplotlib, so the file carries the figures as text."""
    return path.exists() and _description(book).encode() in path.read_bytes()


def draw(book: Book, path: Path) -> None:
    from .. import plots  # slow to import, and rarely needed

    path.parent.mkdir(exist_ok=True)
    metadata = {"Description": _description(book)}
    plots.overview(book).savefig(path, facecolor="white", metadata=metadata)


def _description(book: Book) -> str:
    figures = [
        f"{chapter.name}/{run.variant}/{run.stage}/{run.input} {run.ms:.4g}"
        for chapter in book.chapters
        if REFERENCE_CARD in chapter.cards()
        for run in chapter.recording().steps()
    ]
    return f"Milliseconds on the {REFERENCE_CARD}: {'; '.join(figures)}."
