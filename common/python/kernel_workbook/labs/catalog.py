"""Finds the labs, and reads a lab's folder."""

import difflib
import re
import runpy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from .spec import Lab, LabError

ROOT = Path(__file__).resolve().parents[4]
# Where a handout puts the labs of an instructor's private folder.
COURSE_LABS = Path("chapters/course/labs")


@dataclass(frozen=True)
class LabFolder:
    definition: Path  # the folder's Python file, whose name gives the id

    @property
    def id(self) -> str:
        return self.definition.stem.replace("_", "-")

    @property
    def folder(self) -> Path:
        return self.definition.parent

    @property
    def readme(self) -> Path:
        return self.definition.with_name("README.md")

    @property
    def starter(self) -> Path:
        return self.definition.with_name("starter.cu")

    @property
    def solution(self) -> Path:
        return self.definition.with_name("solution.cu")

    @property
    def solutions(self) -> list[Path]:
        return sorted(self.folder.glob("solution*.cu"))

    @property
    def counts_file(self) -> Path:
        return self.definition.with_name("counts.json")

    @property
    def hints_file(self) -> Path:
        return self.definition.with_name("hints.md")

    @cached_property
    def spec(self) -> Lab:
        try:
            lab = runpy.run_path(str(self.definition)).get("LAB")
        except LabError as error:
            raise LabError(f"{self.definition}: {error}") from None
        except Exception as error:
            raise LabError(f"{self.definition} cannot be loaded: {error!r}") from error
        if not isinstance(lab, Lab):
            raise LabError(f"{self.definition} must set LAB = Lab(...)")
        return lab

    @property
    def title(self) -> str:
        return self._from_readme(r"\A# (.+)", "a title on its first line")

    @property
    def minutes(self) -> int:
        return int(self._from_readme(r"about (\d+) minutes", "the words 'about N minutes'"))

    @property
    def hints(self) -> list[str]:
        text = self.hints_file.read_text(encoding="utf-8")
        return [hint.strip() for hint in re.split(r"^## .*\n", text, flags=re.M)[1:]]

    def _from_readme(self, pattern: str, what: str) -> str:
        found = re.search(pattern, self.readme.read_text(encoding="utf-8"))
        if not found:
            raise LabError(f"{self.readme} needs {what}")
        return found[1]


def all_labs(root: Path = ROOT, private: Path | None = None) -> list[LabFolder]:
    """The workbook's, and then those in the subfolders of `private`."""
    paths = sorted(root.glob("chapters/*/labs/*/*.py"))
    if private:
        if not private.is_dir():
            raise LabError(f"there is no folder of labs {private}")
        own = [x for x in sorted(private.glob("*/[!.]*.py")) if x.with_name("starter.cu").exists()]
        paths = [x for x in paths if not x.is_relative_to(root / COURSE_LABS)] + own
    labs: dict[str, LabFolder] = {}
    for path in paths:
        lab = LabFolder(path)
        if labs.setdefault(lab.id, lab) is not lab:
            raise LabError(f"{path} and {labs[lab.id].definition} both have the id {lab.id}")
    return list(labs.values())


def find_lab(name: str, root: Path = ROOT, private: Path | None = None) -> LabFolder:
    labs = {lab.id: lab for lab in all_labs(root, private)}
    if name not in labs:
        guesses = "".join(f" Did you mean {x}?" for x in difflib.get_close_matches(name, labs, 1))
        raise LabError(f"there is no lab '{name}'.{guesses} `./kwb lab list` shows them all.")
    return labs[name]
