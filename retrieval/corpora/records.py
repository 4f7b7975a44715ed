"""Files of many documents: JSON, and WikiExtractor's JSON and `<doc>` output."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from html import unescape
from pathlib import Path

from kgstore.errors import InputError
from kgstore.files import joined
from kgstore.json_files import json_records
from retrieval.corpora.document import MAX_DOCUMENT, Document
from retrieval.corpora.plain import paragraphs

TEXT_FIELDS = ("text", "contents", "content", "body", "sentence")

_URL, _TITLE = re.compile(r' url="([^"]*)"'), re.compile(r' title="(.*)"')
_NO_CHARACTER = re.compile(r"&#\d{20,};?")  # `unescape` raises on a long enough one.
_LEFTOVER_TAG = re.compile(r"</?[a-z]+(?: [^<>]*)?/?>")


def read_json(path: Path, lines: Iterable[str], dropped: Counter[str]) -> Iterator[Document]:
    for number, record in json_records(path, lines):
        items = record.items() if isinstance(record, dict) else ()
        fields = {name.strip().lower(): value for name, value in items}
        text = next((fields[name] for name in TEXT_FIELDS if name in fields), False)
        if not isinstance(text, str | None):
            cause = 'expected an object whose "text" is a string. Write one on each line.'
            raise InputError.at(path, number, cause)
        title, url = str(fields.get("title") or path.stem), str(fields.get("url") or "") or None
        if not text:
            dropped["a record without text"] += 1
        elif "?curid=" in (url or ""):
            yield _article(title, url, text)
        else:
            yield Document(title, url, paragraphs(text.splitlines()))


def read_docs(path: Path, lines: Iterable[str]) -> Iterator[Document]:
    numbered = enumerate(lines, 1)

    def body(start: int) -> Iterator[str]:
        for _, line in numbered:
            if line.strip() == "</doc>":
                return
            yield line
        raise InputError.at(path, start, "this <doc> never ends. Copy or extract the file again.")

    for number, line in numbered:
        if not (opening := line.strip()):
            continue
        if not (opening.startswith("<doc") and opening.endswith(">")):
            cause = "expected <doc …>. Give WikiExtractor's output as it wrote it."
            raise InputError.at(path, number, cause)
        url, named = _URL.search(opening), _TITLE.search(opening)
        title = named[1] if named and named[1] else path.stem
        text = joined(path, number, body(number), MAX_DOCUMENT, "a <doc>")
        yield _article(title, url[1] if url else None, text, heading=title)


def _article(title: str, url: str | None, text: str, heading: str = "") -> Document:
    """WikiExtractor writes a paragraph to a line, escapes HTML, and leaves a few tags in."""
    lines = _LEFTOVER_TAG.sub(" ", _unescaped(text)).splitlines()
    headed = bool(lines) and lines[0].strip() == _unescaped(heading)
    return Document(_unescaped(title), url, lines[headed:])


def _unescaped(text: str) -> str:
    return unescape(_NO_CHARACTER.sub("\ufffd", text))
