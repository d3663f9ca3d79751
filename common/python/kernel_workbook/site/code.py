"""Source code and diffs as HTML."""

import difflib
import html
from pathlib import Path

from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

_LANGUAGES = {".cu": "cuda", ".cuh": "cuda", ".hpp": "cpp", ".txt": "cmake", "": "bash"}
_CONTEXT_LINES = 4


def stylesheet() -> str:
    return str(HtmlFormatter(style="default").get_style_defs(".code"))  # type: ignore[no-untyped-call]


def highlighted(text: str, language: str) -> str:
    try:
        lexer = get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return html.escape(text)
    return highlight(text, lexer, HtmlFormatter(nowrap=True))


def block(text: str, language: str) -> str:
    return f'<pre class="code"><code>{highlighted(text, language)}</code></pre>\n'


def listing(path: Path) -> str:
    """The file with numbered lines, each of which `#L12` can link to."""
    rows = (
        f'<tr id="L{number}"><td class="number">{number}</td><td>{line}</td></tr>'
        for number, line in enumerate(_lines(path)[1], start=1)
    )
    return _table(list(rows))


def diff(before: Path, after: Path) -> str:
    (old_text, old), (new_text, new) = _lines(before), _lines(after)
    matcher = difflib.SequenceMatcher(None, old_text, new_text, autojunk=False)
    rows: list[str] = []
    for hunk in matcher.get_grouped_opcodes(_CONTEXT_LINES):
        if rows:
            rows.append(_row("gap", "", "", "⋮"))
        for change, old_from, old_to, new_from, new_to in hunk:
            if change == "equal":
                rows += [_row("same", str(n + 1), " ", new[n]) for n in range(new_from, new_to)]
            else:
                rows += [_row("removed", "", "-", old[n]) for n in range(old_from, old_to)]
                rows += [_row("added", str(n + 1), "+", new[n]) for n in range(new_from, new_to)]
    return _table(rows)


def _lines(path: Path) -> tuple[list[str], list[str]]:
    """Plain and highlighted. The whole file is lexed, as a comment may span lines."""
    text = path.read_text(encoding="utf-8", errors="replace")
    language = _LANGUAGES.get(path.suffix, path.suffix[1:])
    plain, coloured = (
        t.removesuffix("\n").split("\n") for t in (text, highlighted(text, language))
    )
    return plain, coloured


def _row(kind: str, number: str, sign: str, line: str) -> str:
    return f'<tr class="{kind}"><td class="number">{number}</td><td>{sign} {line}</td></tr>'


def _table(rows: list[str]) -> str:
    return '<div class="code listing"><table>\n' + "\n".join(rows) + "\n</table></div>\n"
