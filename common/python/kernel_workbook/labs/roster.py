"""Turns files and folders into named submissions."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from .files import printable, shown
from .spec import LabError


@dataclass(frozen=True)
class Submission:
    name: str
    path: Path
    trouble: str = ""  # why there is no file to grade


def _is_hidden(path: Path) -> bool:
    return path.name.startswith(".") or path.name == "__MACOSX"


def in_folder(folder: Path, lab_id: str) -> Submission:
    """One student's folder, which holds ID.cu or just one .cu file, at any depth."""
    files = [
        path
        for path in sorted(folder.rglob("*.[cC][uU]"))
        if not any(_is_hidden(Path(part)) for part in path.relative_to(folder).parts)
    ]
    files = [path for path in files if path.stem == lab_id] or files
    if len(files) == 1:
        return Submission(folder.name, files[0])
    trouble = f"Hand in one file, {lab_id}.cu. There are {len(files)} .cu files here."
    return Submission(folder.name, folder, trouble)


def collect(paths: list[Path], lab_id: str) -> list[Submission]:
    """In a folder, each file and each folder is one student's."""
    found: list[Submission] = []
    for path in paths:
        if not path.exists():
            raise LabError(f"{path} does not exist")
        if not path.is_dir():
            found.append(Submission(path.stem, path))
            continue
        for entry in sorted(path.iterdir()):
            if _is_hidden(entry) or entry.suffix in (".csv", ".json", ".yml"):
                continue  # a course platform's own records, or an earlier run's
            if entry.is_dir():
                found.append(in_folder(entry, lab_id))
            elif entry.suffix.lower() == ".cu":
                found.append(Submission(entry.stem, entry))
            else:
                found.append(Submission(entry.name, entry, "This is not a .cu file."))
    if all(submission.trouble for submission in found):
        raise LabError(f"found no .cu file to grade in {', '.join(map(str, paths))}")
    found = list({submission.path.absolute(): submission for submission in found}.values())
    uses = Counter(printable(submission.name) for submission in found)
    return [
        replace(x, name=printable(x.name) if uses[printable(x.name)] == 1 else shown(x.path))
        for x in found
    ]
