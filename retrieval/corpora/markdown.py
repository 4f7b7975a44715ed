"""Markdown. Each section is a document under its heading; code, tables and HTML are left out."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from retrieval.corpora.document import Document
from retrieval.corpora.plain import paragraphs

_NOT_PROSE = {
    "table_open": "a table",
    "fence": "a block of code",
    "code_block": "a block of code",
    "html_block": "a block of HTML",
}
_FRONT_MATTER = re.compile(r"\A---\s+\w[\w-]*:.*?[\r\n]---[ \t]*[\r\n]", re.DOTALL)


def read_markdown(
    text: str, title: str, url: str | None, dropped: Counter[str]
) -> Iterator[Document]:
    tokens = (
        MarkdownIt("commonmark")
        .enable(["table", "strikethrough"])
        .parse(_FRONT_MATTER.sub("", text))
    )
    dropped.update(_NOT_PROSE[token.type] for token in tokens if token.type in _NOT_PROSE)
    for opening, token in pairwise(tokens):
        if opening.type == "heading_open":
            title = _text(token).strip() or title
        elif opening.type == "paragraph_open":
            yield Document(title, url, paragraphs(_text(token).split("\n")))


def _text(inline: Token) -> str:
    parts, struck = [], False
    for token in inline.children or ():
        if token.type in ("s_open", "s_close"):  # The writer has taken these words back.
            struck = token.type == "s_open"
        elif token.type in ("text", "code_inline") and not struck:
            parts.append(token.content)
        elif token.type in ("softbreak", "hardbreak"):
            parts.append("\n")
    return "".join(parts)
