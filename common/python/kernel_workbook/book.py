"""The workbook's checkout: its chapters, their steps and their recorded runs."""

import os
import re
import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from .inspection import Inspection, read_inspection
from .peers import Peers, read_peers
from .profiles import Profile, read_profile
from .results import Recording, read_recording
from .stored import MissingResultsError, ResultsError, ResultsWarning

REFERENCE_CARD = "H100"
# `./kwb record` names its folder so. Git ignores these, and no lesson's table reads them.
READER_PREFIX = "my-"

_STRINGS = r'((?:"(?:[^"\\]|\\.)*"\s*)+)'
_REGISTRATION = re.compile(rf"\.name\s*=\s*{_STRINGS},\s*\.idea\s*=\s*{_STRINGS}")


@dataclass(frozen=True)
class Step:
    """A variant of the ladder, as its source file states it."""

    name: str
    idea: str
    path: Path

    @property
    def number(self) -> int:
        return int(self.path.name[1:].partition("_")[0])


@dataclass(frozen=True)
class Chapter:
    book: "Book"
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name.partition("_")[2]

    @property
    def lesson(self) -> Path:
        return self.folder / "README.md"

    @property
    def program(self) -> Path:
        return self.book.build_dir / "bin" / f"kwb-{self.name}"

    @cached_property
    def peers(self) -> Peers:
        flat = self.folder / "peers.json"  # a reader's chapter may have no subfolders
        return read_peers(flat if flat.exists() else self.folder / "extras" / "peers.json")

    @cached_property
    def steps(self) -> list[Step]:
        """The ladder, read from the sources, so that a lesson can be written with nothing built."""
        numbered = [
            (int(match[1]), path)
            for path in self.folder.glob("v*.cu")
            if (match := re.match(r"v(\d+)_", path.name))
        ]
        return [step for _, path in sorted(numbered) if (step := _read_step(path))]

    def source_of(self, variant: str) -> Path:
        """The file of a step, by name or number or as `best`; or of a side experiment or a peer."""
        for step in self.steps:
            if variant in (step.name, str(step.number), step.path.stem, step.path.name):
                return step.path
        if variant == "best" and self.steps:
            return self.steps[-1].path
        for path in sorted([*self.folder.rglob("side_*.c*"), *self.folder.rglob("peer_*.c*")]):
            names = re.findall(r'\.name\s*=\s*"(\w+)"', path.read_text(encoding="utf-8"))
            if variant in (*names, path.stem, path.name):
                return path
        steps = ", ".join(f"{step.number} {step.name}" for step in self.steps)
        raise ResultsError(f"{self.name} has no step '{variant}'; its steps are: {steps}")

    def cards(self) -> list[str]:
        """The folders that hold a recording of this chapter: ours, then the reader's."""
        folders = {path.parent.name for path in self.book.results.glob(f"*/{self.name}.json")}
        return sorted(
            folders - {"inspect"},
            key=lambda card: (card != REFERENCE_CARD, card.startswith(READER_PREFIX), card),
        )

    def recording(self, card: str = REFERENCE_CARD) -> Recording:
        """The runs on the built-in inputs, and on the workloads where there are some."""
        folder = self.book.results / card
        builtin = folder / f"{self.name}.json"
        if not builtin.exists():
            raise MissingResultsError(
                f"{self.name} has no recording for '{card}' (it has: "
                f"{', '.join(self.cards()) or 'none'}); `./kwb record {self.name}` makes one"
            )
        workloads = sorted(folder.glob(f"{self.name}-workloads*.json"), key=lambda path: path.stem)
        recording = read_recording(builtin, *workloads, card=card.replace("-", " "))
        # Other cards are recorded less often, so steps may since have been added or moved aside.
        ladder = tuple(step.name for step in self.steps if step.name in recording.variants)
        return replace(recording, ladder=ladder) if ladder and card != REFERENCE_CARD else recording

    def profile_names(self, card: str = REFERENCE_CARD) -> list[str]:
        return sorted(path.stem for path in self._profile_folder(card).glob("*.csv"))

    def profile(self, name: str, card: str = REFERENCE_CARD) -> Profile:
        """What Nsight Compute counted in one run, which is usually named after its variant."""
        path = self._profile_folder(card) / f"{name}.csv"
        if not path.exists():
            raise MissingResultsError(f"{path} does not exist; common/scripts/profile.sh writes it")
        return read_profile(path)

    def _profile_folder(self, card: str) -> Path:
        return self.book.results / card / f"{self.name}-profile"

    def inspection(self) -> Inspection:
        """What `inspect` counted for every step on the built-in input."""
        path = self.book.results / "inspect" / f"{self.name}.json"
        if not path.exists():
            raise MissingResultsError(f"`kwb-{self.name} inspect --json {path}` has not been run")
        return read_inspection(path)

    def recordings(self) -> list[Recording]:
        """Every card's. One that cannot be used is left out with a warning."""
        usable = []
        for card in self.cards():
            try:
                usable.append(self.recording(card))
            except ResultsError as error:
                warnings.warn(f"left out: {error}", ResultsWarning, stacklevel=2)
        return usable


@dataclass(frozen=True)
class Book:
    root: Path

    @staticmethod
    def find() -> "Book":
        """The checkout that holds this package, or else the working directory."""
        for start in (Path(__file__).resolve(), Path.cwd() / "here"):
            for folder in start.parents:
                if (folder / "kwb").is_file() and (folder / "common" / "python").is_dir():
                    return Book(folder)
        raise ResultsError("this needs a checkout of the workbook: run it from inside one")

    @property
    def results(self) -> Path:
        return self.root / "notebooks" / "results"

    @property
    def build_dir(self) -> Path:
        return Path(os.environ.get("KWB_BUILD_DIR") or self.root / "build")

    @property
    def chapters(self) -> list[Chapter]:
        lists = sorted(self.root.glob("chapters/*/CMakeLists.txt"))
        return [Chapter(self, path.parent) for path in lists]

    def chapter(self, name: str) -> Chapter:
        chapters = {chapter.name: chapter for chapter in self.chapters}
        if name not in chapters:
            raise ResultsError(f"there is no chapter '{name}'; there are: {', '.join(chapters)}")
        return chapters[name]

    def documents(self) -> list[Path]:
        """The README, the lessons and the manual."""
        patterns = ("README.md", "chapters/*/*.md", "docs/*.md")
        return [path for pattern in patterns for path in sorted(self.root.glob(pattern))]


def _read_step(path: Path) -> Step | None:
    match = _REGISTRATION.search(path.read_text(encoding="utf-8"))
    if not match:
        return None
    name, idea = ("".join(re.findall(r'"((?:[^"\\]|\\.)*)"', text)) for text in match.groups())
    return Step(name, idea.replace('\\"', '"'), path)
