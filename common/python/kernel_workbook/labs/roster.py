"""Turns files, folders and archives into one submission for each student."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from . import uploads
from .catalog import LabFolder
from .files import shown
from .people import Student, is_labs_name, split_exported, upload_number
from .source import MOST_BYTES, Source
from .spec import LabError
from .uploads import Allowance, Upload
from .verdict import Rejected

_RECORDS = (".csv", ".json", ".yml")  # a course platform's own, or an earlier run's
_OTHER_ARCHIVES = (".7z", ".bz2", ".gz", ".rar", ".tar", ".tgz", ".xz")
_MOST_NAMED = 5


@dataclass(frozen=True)
class Submission:
    student: Student
    place: str
    source: Source | None = None
    note: str = ""  # why there is no source, or what else could have been it


@dataclass(frozen=True)
class _Bundle:
    """Files of one student."""

    student: Student
    place: str
    files: list[Upload]


def collect(paths: list[Path], lab: LabFolder) -> list[Submission]:
    """Each path is a class's folder or archive, or one student's file."""
    bundles: dict[Student | str, list[_Bundle]] = defaultdict(list)
    for path in {path.absolute(): path for path in paths}.values():
        for bundle in _bundles_at(path, lab):
            bundles[bundle.student if bundle.student.id else bundle.place].append(bundle)
    found = []
    for own in bundles.values():
        student = max((bundle.student for bundle in own), key=lambda x: x.late == "yes")
        files = [file for bundle in own for file in bundle.files]
        found.append(_submission(_Bundle(student, own[0].place, files), lab))
    if not any(x.source or x.student.id for x in found):
        why = f". {found[0].note}" if len(found) == 1 else ""
        raise LabError(f"found no .cu file to grade in {', '.join(map(shown, paths))}{why}")
    uses = Counter(x.student for x in found)
    return [x if uses[x.student] == 1 else replace(x, student=Student(x.place)) for x in found]


def of_one(student: Student, paths: list[Path], lab: LabFolder) -> Submission:
    """All of them are that student's."""
    files = [x for path in paths for x in _listed(path)]
    return _submission(_Bundle(student, shown(paths[0]), files), lab)


def _listed(path: Path) -> list[Upload]:
    if not path.exists():
        raise LabError(f"{path} does not exist")
    if path.is_dir():
        return uploads.in_folder(path)
    if path.suffix.lower() in _OTHER_ARCHIVES:
        raise LabError(f"{path} is not a zip archive: unpack it, and name the folder")
    # A file that is named outright is source, whatever its suffix.
    is_known = path.suffix.lower() in (".cu", ".zip") or split_exported(path.name)
    return [Upload.at(path, (path.name if is_known else f"{path.stem}.cu",))]


def _bundles_at(path: Path, lab: LabFolder) -> Iterator[_Bundle]:
    files = _listed(path)
    name = Upload.at(path, (path.absolute().name,)).parts
    if path.is_dir() and split_exported(path.absolute().name):
        files = [replace(x, parts=(*name, *x.parts)) for x in files]
    elif path.is_dir():
        # A single folder in it is a class of one, unless it holds an export.
        files = inner if _is_export(inner := _unwrapped(files)) else files
    elif files[0].is_a(".zip") and not split_exported(path.name):
        inner = _unwrapped(uploads.in_archive(path, shown(path), uploads.MOST_FILES))
        if _is_export(inner) or not _is_one_students(inner, lab):
            files = inner
    elif split_exported(path.absolute().parent.name) and not split_exported(path.name):
        files = [Upload.at(path, (path.absolute().parent.name, *files[0].parts))]
    return _bundles_in(files)


def _is_one_students(files: list[Upload], lab: LabFolder) -> bool:
    """A class would have work under several names, and nobody is called as the lab is."""
    work = [x for x in files if x.is_a(".cu", ".zip")]
    has_labs_file = any(len(x.parts) == 1 and _is_named_for(x, lab) for x in work)
    return has_labs_file or len(_top_level(work)) == 1


def _top_level(files: list[Upload]) -> dict[str, list[Upload]]:
    entries = defaultdict(list)
    for file in files:
        if not file.parts[0].endswith(_RECORDS) or split_exported(file.parts[0]):
            entries[file.parts[0]].append(file)
    return entries


def _is_export(files: list[Upload]) -> bool:
    return any(map(split_exported, _top_level(files)))


def _unwrapped(files: list[Upload]) -> list[Upload]:
    """Without the folders, or archives, that hold everything else."""
    allowance = Allowance()
    while len(entries := _top_level(files)) == 1 and not _is_export(files):
        (own,) = entries.values()
        if inside := uploads.below(own):
            files = inside
        elif own[0].is_a(".zip"):
            files = allowance.unzip(own[0])
        else:
            break
    return files


def _bundles_in(files: list[Upload]) -> Iterator[_Bundle]:
    """Each file or folder at the top is one student's."""
    for name, own in _top_level(files).items():
        first = own[0]
        place = first.place.rsplit("/", len(first.parts) - 1)[0] or first.place
        if exported := split_exported(name):
            student, own_name = exported
            yield _Bundle(student, place, [replace(x, parts=(own_name, *x.parts[1:])) for x in own])
        elif len(first.parts) == 1 and first.is_a(".cu", ".zip"):
            yield _Bundle(Student(PurePath(name).stem), place, own)
        else:
            yield _Bundle(Student(name), place, own)


def _is_named_for(file: Upload, lab: LabFolder) -> bool:
    return file.is_a(".cu") and is_labs_name(PurePath(file.name).stem, lab.id)


def _submission(bundle: _Bundle, lab: LabFolder) -> Submission:
    try:
        return Submission(bundle.student, *_choose(bundle.files, lab))
    except (LabError, Rejected) as error:
        text = str(error)
        return Submission(bundle.student, bundle.place, None, text[0].upper() + text[1:])


def _choose(given: list[Upload], lab: LabFolder) -> tuple[str, Source, str]:
    """The place and the source of the lab's file among one student's, and a note."""
    allowance = Allowance()
    files = [x for x in given if x.open]
    while not any(_is_named_for(x, lab) for x in files) and any(x.is_a(".zip") for x in files):
        opened = [allowance.unzip(x) if x.is_a(".zip") else [x] for x in files]
        files = [x for members in opened for x in members if x.open]

    def read(own: Iterable[Upload]) -> dict[Upload, Source]:
        return {x: Source.decode(x.name, allowance.read(x, MOST_BYTES + 1)) for x in own}

    starter = Source.read(lab.starter)
    sources = read(x for x in files if _is_named_for(x, lab))
    if all(source.same_code_as(starter) for source in sources.values()):
        sources |= read(x for x in files if x.is_a(".cu") and x not in sources)
    answers = _narrowed(
        list(sources),
        lambda x: re.search(r"\bvoid\s+solve\s*\(", sources[x].code),
        lambda x: not sources[x].same_code_as(starter),
    )
    numbers = {x: upload_number(x.place) for x in answers if _is_named_for(x, lab)}
    latest = max(numbers.values(), default=0)
    chosen = _narrowed(
        answers,
        lambda x: numbers.get(x) == latest,
        lambda x: x.name == f"{lab.id}.cu",
    )
    if len({sources[x].text for x in chosen}) == 1:
        source = sources[chosen[0]]
        others = [x for x in answers if not sources[x].same_code_as(source)]
        return chosen[0].place, source, f"Not graded: {_names(others)}" if others else ""
    found = "It could be any of" if chosen else "Found no .cu file, but"
    raise LabError(f"Hand in one file, {lab.id}.cu. {found}: {_names(chosen or files)}")


def _narrowed(files: list[Upload], *rules: Callable[[Upload], object]) -> list[Upload]:
    """Each rule applies only if it leaves a file."""
    for rule in rules:
        files = list(filter(rule, files)) or files
    return files


def _names(files: list[Upload]) -> str:
    names = ["/".join(x.parts[1:] or x.parts) for x in files]
    return ", ".join(names[:_MOST_NAMED] + ["..."] * (len(names) > _MOST_NAMED)) or "nothing"
