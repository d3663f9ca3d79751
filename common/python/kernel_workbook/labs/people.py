"""Who a file is from, by the name that Canvas or Moodle gave it."""

import re
import unicodedata
from dataclasses import dataclass, field

# As in Canvas's lib/content_zipper.rb: NAME_LATE_USER_ATTACHMENT_FILE, with a lower-case name.
_CANVAS_FILE = r"_(?:(?P<upload>[1-9]\d*)_(?P<file>.+)|(?:text|link)\.html)"
_CANVAS = re.compile(rf"(?P<name>[^\s.A-Z]+?)_(?P<late>LATE_|late_)?(?P<id>\d+){_CANVAS_FILE}")
_CANVAS_ANONYMOUS = re.compile(rf"(?P<late>LATE_)?(?P<name>anon)_(?P<id>\w{{5}}){_CANVAS_FILE}")
# As in Moodle's mod/assign/classes/downloader.php: a folder's name, or the start of a file's.
_MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?")


@dataclass(frozen=True)
class Student:
    name: str
    id: str = ""  # Canvas's user id, or Moodle's participant number
    late: str = field(default="", compare=False)  # "yes", "no", or empty if it is not known

    def __str__(self) -> str:
        return f"{self.name}_{self.id}" if self.id else self.name


def _as_canvas(name: str) -> re.Match[str] | None:
    return _CANVAS_ANONYMOUS.fullmatch(name) or _CANVAS.fullmatch(name)


def split_exported(name: str) -> tuple[Student, str] | None:
    """The student, and what they had called the file. None if neither system made this name."""
    if found := _MOODLE.fullmatch(name):
        return Student(found["name"], found["id"]), found["file"] or name
    if found := _as_canvas(name):
        late = "yes" if found["late"] else "no"
        return Student(found["name"], found["id"], late), found["file"] or name
    return None


def upload_number(place: str) -> int:
    """Canvas counts its uploads, so a later one has a higher number. 0 for any other file."""
    found = map(_as_canvas, place.split("/"))
    return max((int(x["upload"] or 0) for x in found if x), default=0)


def is_labs_name(stem: str, lab_id: str) -> bool:
    """Canvas and browsers number a name that comes again: ID-1.cu, ID (1).cu."""
    return letters(lab_id) in (letters(stem), letters(re.sub(r"(-\d+| ?\(\d+\))$", "", stem)))


def spellings(name: str) -> set[str]:
    """With any word first, since Canvas writes "Jane Doe" as "doejane"."""
    words = name.split()
    return {letters("".join(words[first:] + words[:first])) for first in range(len(words))}


def letters(name: str) -> str:
    """What survives when a system makes a file's name of a person's."""
    return "".join(c for c in unicodedata.normalize("NFC", name).casefold() if c.isalnum())
