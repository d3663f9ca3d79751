"""Markdown as HTML, with the anchors that GitHub gives its headings."""

import re
from collections import Counter
from collections.abc import Callable

from markdown_it import MarkdownIt

from . import code

# Gives the address of a link's target in the site, or None if the site leaves it out.
Resolver = Callable[[str], str | None]


def render(text: str, resolve: Resolver) -> str:
    options = {"highlight": lambda source, language, _: code.block(source, language)}
    parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
    tokens = parser.parse(text)
    seen: Counter[str] = Counter()
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            words = "".join(part.content for part in tokens[index + 1].children or ())
            name = re.sub(r"[^\w\- ]", "", words.lower()).replace(" ", "-")
            token.attrSet("id", f"{name}-{seen[name]}" if seen[name] else name)
            seen[name] += 1
        for child in token.children or ():
            for attribute in child.attrs.keys() & {"href", "src"}:
                address = resolve(str(child.attrs.pop(attribute)))
                if address is not None:
                    child.attrSet(attribute, address)
    page = str(parser.renderer.render(tokens, parser.options, {}))
    page = page.replace("<table>", '<div class="scroll"><table>')
    return page.replace("</table>", "</table></div>")


def title_of(text: str, default: str) -> str:
    heading = re.search(r"^# +(.+)", text, re.MULTILINE)
    return heading[1].replace("`", "").strip() if heading else default
