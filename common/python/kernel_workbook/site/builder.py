"""Walks the book from its table of contents, and writes a page for every file that it links to."""

import html
import re
import shutil
from collections import deque
from pathlib import Path
from urllib.parse import unquote, urlsplit

from ..book import Book, Chapter
from . import code, layout, notebooks, prose
from .layout import Entry

_PICTURES = {".png", ".svg", ".jpg"}
_FIRST_PAGES = ("README.md", "docs/primer.md", "notebooks/00_overview.ipynb")


class SiteBuilder:
    def __init__(self, book: Book, folder: Path) -> None:
        self._book = book
        self._root = book.root.resolve()
        self._folder = folder
        self._steps = {
            step.path.resolve(): (step, chapter.steps[index - 1] if index else None)
            for chapter in book.chapters
            for index, step in enumerate(chapter.steps)
        }
        self._waiting: deque[Path] = deque()
        self._addresses: dict[Path, str] = {}
        self._anchors_wanted: list[tuple[Path, str, str, str]] = []
        self._broken: list[str] = []
        self._contents: list[Entry] = []

    def build(self) -> list[str]:
        """Returns the broken links."""
        self._list_contents()
        self._write(layout.STYLESHEET, layout.stylesheet())
        while self._waiting:
            self._publish(self._waiting.popleft())
        for source, link, address, anchor in self._anchors_wanted:
            if f'id="{anchor}"' not in (self._folder / address).read_text(encoding="utf-8"):
                self._note_broken(source, link)
        return self._broken

    def _list_contents(self) -> None:
        first = [self._root / name for name in _FIRST_PAGES]
        for path in first:
            self._add_section([path])
        for chapter in self._book.chapters:
            self._add_section(self._pages_of(chapter))
        for path in sorted(self._root.glob("docs/*.md")):
            if path not in first:
                self._add_section([path])

    def _pages_of(self, chapter: Chapter) -> list[Path]:
        labs = sorted(chapter.folder.glob("labs/**/README.md"), key=lambda path: path.parent)
        notebook = self._root / "notebooks" / f"{chapter.folder.name}.ipynb"
        return [chapter.lesson, *(step.path for step in chapter.steps), notebook, *labs]

    def _add_section(self, paths: list[Path]) -> None:
        present = [path.resolve() for path in paths if path.exists() and not self._is_secret(path)]
        for path in present:
            self._contents.append(
                Entry(self._title(path), self._address(path), self._address(present[0]))
            )

    def _is_secret(self, path: Path) -> bool:
        parts = path.resolve().relative_to(self._root).parts
        return "labs" in parts and any("solution" in part.lower() for part in parts)

    def _address(self, path: Path) -> str:
        """The file's place in the site. Asking for it is what gets the file published."""
        if path.is_dir() and (path / "README.md").exists():
            path = path / "README.md"
        if path not in self._addresses:
            name = path.relative_to(self._root)
            if path.is_dir():
                name = name / "index.html"
            elif path.name == "README.md":
                name = name.with_name("index.html")
            elif path.suffix in (".md", ".ipynb"):
                name = name.with_suffix(".html")
            elif path.suffix not in _PICTURES:
                name = name.with_name(f"{path.name}.html")
            self._addresses[path] = name.as_posix()
            self._waiting.append(path)
        return self._addresses[path]

    def _resolve(self, source: Path, link: str) -> str | None:
        parts = urlsplit(link)
        if parts.scheme or parts.netloc:
            return link
        base = source if source.is_dir() else source.parent
        target = (base / unquote(parts.path)).resolve() if parts.path else source
        if not target.exists() or not target.is_relative_to(self._root):
            self._note_broken(source, link)
            return None
        if self._is_secret(target):
            return None
        address = self._address(target)
        if parts.fragment:
            self._anchors_wanted.append((source, link, address, unquote(parts.fragment)))
        anchor = f"#{parts.fragment}" if parts.fragment else ""
        return layout.relative(address, self._address(source)) + anchor

    def _note_broken(self, source: Path, link: str) -> None:
        self._broken.append(f"{source.relative_to(self._root)}: {link}")

    def _title(self, path: Path) -> str:
        name = path.relative_to(self._root).as_posix()
        if path in self._steps:
            number = re.sub(r"\D", "", path.name.partition("_")[0])
            return f"Step {number}: {self._steps[path][0].name}"
        if path.suffix == ".ipynb":
            return notebooks.title_of(path)
        if path.suffix == ".md":
            title = prose.title_of(path.read_text(encoding="utf-8"), name)
            return f"Lab: {title}" if path.match("labs/*/README.md") else title
        return name

    def _publish(self, path: Path) -> None:
        address = self._address(path)
        if path.suffix in _PICTURES:
            (self._folder / address).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, self._folder / address)
        else:
            page = layout.frame(address, self._title(path), self._body(path), self._contents)
            self._write(address, page)

    def _body(self, path: Path) -> str:
        def resolve(link: str) -> str | None:
            return self._resolve(path, link)

        if path.suffix == ".ipynb":
            print(f"Running {path.name}", flush=True)
            return notebooks.render(path, resolve)
        if path.suffix == ".md":
            text = path.read_text(encoding="utf-8")
            if path.name == "README.md" and "labs" in path.relative_to(self._root).parts:
                text += f"\n\n## The lab's files\n\n{self._file_list(path.parent, but=path)}"
            return prose.render(text, resolve)
        heading = f"<h1>{html.escape(self._title(path))}</h1>\n"
        if path.is_dir():
            return heading + prose.render(self._file_list(path), resolve)
        return heading + self._step_introduction(path) + code.listing(path)

    def _step_introduction(self, path: Path) -> str:
        if path not in self._steps:
            return ""
        step, before = self._steps[path]
        parts = [f"<p>{html.escape(step.idea)}</p>"]
        if before:
            parts.append(f'<h2 id="diff">What changes from <code>{before.name}</code></h2>')
            parts.append(code.diff(before.path, path))
        return "\n".join([*parts, f'<h2 id="file">All of <code>{path.name}</code></h2>\n'])

    def _file_list(self, folder: Path, but: Path | None = None) -> str:
        shown = [
            path.name
            for path in sorted(folder.iterdir())
            if path != but and not path.name.startswith((".", "__pycache__"))
            if not self._is_secret(path)
        ]
        return "".join(f"- [`{name}`](<{name}>)\n" for name in shown)

    def _write(self, address: str, text: str) -> None:
        path = self._folder / address
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
