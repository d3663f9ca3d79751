"""The frame around every page: the table of contents, and the way to the next page."""

import html
import posixpath
from dataclasses import dataclass
from importlib import resources
from string import Template
from urllib.parse import quote

from . import code

STYLESHEET = "style.css"


@dataclass(frozen=True)
class Entry:
    """A line of the table of contents."""

    title: str
    address: str
    section: str  # the address of the top-level entry that it is, or is under


def stylesheet() -> str:
    return code.stylesheet() + "\n" + _resource(STYLESHEET)


def relative(address: str, page: str) -> str:
    return quote(posixpath.relpath(address, posixpath.dirname(page) or "."))


def frame(page: str, title: str, body: str, contents: list[Entry]) -> str:
    def link(entry: Entry, attributes: str, pattern: str = "{}") -> str:
        text = pattern.format(html.escape(entry.title))
        return f'<a href="{relative(entry.address, page)}" {attributes}>{text}</a>'

    place = next((i for i, entry in enumerate(contents) if entry.address == page), None)
    section = None if place is None else contents[place].section
    lines = []
    for entry in contents:
        is_top = entry.address == entry.section
        if is_top or entry.section == section:
            current = ' aria-current="page"' if entry.address == page else ""
            lines.append(link(entry, f'class="{"top" if is_top else "under"}"{current}'))
    neighbours = []
    if place:
        neighbours.append(link(contents[place - 1], 'rel="prev"', "← {}"))
    if place is not None and place + 1 < len(contents):
        neighbours.append(link(contents[place + 1], 'rel="next"', "{} →"))
    return Template(_resource("page.html")).substitute(
        title=html.escape(title),
        stylesheet=relative(STYLESHEET, page),
        contents="\n".join(lines),
        body=body,
        neighbours="\n".join(neighbours),
    )


def _resource(name: str) -> str:
    return (resources.files(__package__) / name).read_text(encoding="utf-8")
