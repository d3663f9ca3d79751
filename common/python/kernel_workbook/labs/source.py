"""A submission's text, and the rules that can be checked by reading it."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from .files import printable, shown
from .verdict import Problem, Rejected

MOST_BYTES = 256 * 1024
FILE_NAME = "submission.cu"  # under which it is compiled

_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"', re.S)
_IN_KERNELS = "All work is done in kernels, in the memory that solve() is given: {} is not allowed."
# By what a lab must allow to lift them. The driver stops the same deeds as they happen.
_RULES = {
    "allocations": ("host_work", r"\b(cudaMalloc\w*|cudaHost\w+|__managed__)", _IN_KERNELS),
    "copies": ("host_work", r"\b(cudaMemcpy\w*)", _IN_KERNELS),
    "streams": (
        "other_stream",
        r"\b(cudaStreamCreate\w*)",
        "All work goes on the stream that solve() is given: {} is not allowed.",
    ),
    "libraries": (
        "library",
        r"\b(thrust *::|thrust(?= *[/;])|cub *:: *Device\w+)",
        "The kernels are yours to write: {} is not allowed.",
    ),
    "main": (
        "compile",
        r"\bint +(main) *\(",
        "Remove {}(): the grader has its own, which calls solve().",
    ),
}
_OUTSIDE_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<](/|[^">\n]*\.\.)', re.M)


def own_line(place: dict[str, Any], prefix: str = "") -> int:
    """Of a place in the simulator's report; 0 for one outside the submission."""
    return int(place[f"{prefix}line"]) if Path(place[f"{prefix}file"]).name == FILE_NAME else 0


def _blank(match: re.Match[str]) -> str:
    return " " + "\n" * match[0].count("\n")


@dataclass(frozen=True)
class Source:
    name: str  # for messages
    text: str

    @classmethod
    def read(cls, path: Path) -> "Source":
        try:
            if not path.is_file():
                raise Rejected(Problem("unreadable", f"{shown(path)} is not a file."))
            with path.open("rb") as file:
                data = file.read(MOST_BYTES + 1)
        except OSError as error:
            raise Rejected(Problem("unreadable", f"{shown(path)}: {error.strerror}.")) from None
        return cls.decode(shown(path), data)

    @classmethod
    def decode(cls, name: str, data: bytes) -> "Source":
        if len(data) > MOST_BYTES:
            raise Rejected(Problem("unreadable", f"{name} is over {MOST_BYTES // 1024} KB."))
        # Some Windows editors save UTF-16.
        encoding = "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
        return cls(name, re.sub(r"\r\n?", "\n", data.decode(encoding, errors="replace")))

    @cached_property
    def code(self) -> str:
        """Without comments and strings, on the same lines."""
        return _COMMENT_OR_STRING.sub(_blank, self.text)

    @property
    def comments(self) -> str:
        return "\n".join(x for x in _COMMENT_OR_STRING.findall(self.text) if x[0] == "/")

    def same_code_as(self, other: "Source") -> bool:
        return "".join(self.code.split()) == "".join(other.code.split())

    def quote(self, line: int) -> str:
        lines = self.text.split("\n")
        if not 1 <= line <= len(lines):
            return self.name
        return f"{self.name}:{line}:  {printable(lines[line - 1].strip()[:120])}"

    def check_rules(self, allowed: set[str]) -> None:
        code = self.code
        for name, (reason, pattern, message) in _RULES.items():
            if name not in allowed and (found := re.search(pattern, code)):
                self._reject(reason, message.format(found[1]), found)
        if found := _OUTSIDE_INCLUDE.search(self.text):
            self._reject("library", "A submission is one file, with standard headers alone.", found)

    def _reject(self, reason: str, message: str, found: re.Match[str]) -> None:
        line = found.string.count("\n", 0, found.start()) + 1
        raise Rejected(Problem(reason, f"{message}\n  {self.quote(line)}"))
