"""Files and folders to sentences. A file's first line and its name decide its format."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import chain, repeat
from pathlib import Path

import sentencex

from kgstore.errors import InputError
from kgstore.files import joined, plain_name, suffix_of, text_lines
from kgstore.json_files import JSON, is_json
from retrieval.corpora.document import MAX_DOCUMENT, Document
from retrieval.corpora.plain import paragraphs
from retrieval.corpora.records import read_docs, read_json
from retrieval.sentences.store import Sentence

MAX_SENTENCE = 1000  # characters

MARKDOWN = (".md", ".markdown")
TEXT = ("", ".txt", ".text", ".xml", *MARKDOWN, *JSON)
CONVERT = "Give plain text, Markdown, JSON or a MediaWiki dump; convert it first."


def text_files(path: Path, dropped: Counter[str]) -> list[Path]:
    """The file itself, or the text files under a folder, in name order."""
    if not path.is_dir():
        return [path]
    files = []
    for file in sorted(path.rglob("*")):
        if not file.is_file() or any(part[0] == "." for part in file.relative_to(path).parts):
            continue
        suffix = suffix_of(file)
        if suffix in TEXT or suffix.startswith(".xml-p"):  # as the parts of a dump are named
            files.append(file)
        else:
            dropped[f"a {suffix} file"] += 1
    return files


def read_sentences(path: Path, url: str | None, dropped: Counter[str]) -> Iterator[Sentence]:
    """Stream a file's sentences. `url` is the address of a text that states none of its own."""
    for title, address, texts in _documents(path, url, dropped):
        title = _tidy(title)
        for paragraph in map(_tidy, texts):
            if paragraph[:1] == paragraph[-1:] == '"' and paragraph.count('"') == 2:
                paragraph = paragraph[1:-1]
            for text in map(str.strip, sentencex.segment("en", paragraph)):
                if len(text) > MAX_SENTENCE:
                    dropped[f"a sentence of more than {MAX_SENTENCE:,} characters"] += 1
                elif " " in text:
                    yield Sentence(text, title, address)
                elif text:
                    dropped["a word on its own"] += 1


def _documents(path: Path, url: str | None, dropped: Counter[str]) -> Iterator[Document]:
    stem, suffix = plain_name(path).stem, suffix_of(path)
    rest = text_lines(path)
    starts = ((number, line) for number, line in enumerate(rest, 1) if not _is_preamble(line))
    number, first = next(starts, (1, "\n"))
    lines, first = chain(repeat("\n", number - 1), [first], rest), first.strip()
    if not first:
        return iter(())
    if suffix in MARKDOWN:
        from retrieval.corpora.markdown import read_markdown

        text = joined(path, 1, lines, MAX_DOCUMENT, "a Markdown file").lstrip("\n")
        return read_markdown(text, stem, url, dropped)
    if is_json(suffix, first):
        return read_json(path, lines, dropped)
    if first.startswith("<doc "):
        return read_docs(path, lines)
    if first.startswith("<") and "<mediawiki" in first:
        from retrieval.corpora.mediawiki import read_mediawiki

        return read_mediawiki(path, lines, dropped)
    if suffix in (".xml", ".htm", ".html") or first.lower().startswith(("<html", "<!doctype")):
        raise InputError.at(path, number, f"this markup is not a MediaWiki dump. {CONVERT}")
    return iter([Document(stem, url, paragraphs(lines))])


def _is_preamble(line: str) -> bool:
    return line.isspace() or (line.startswith("<?xml") and line.rstrip().endswith("?>"))


def _tidy(text: str) -> str:
    text = text.encode(errors="replace").decode()  # &#xD800; or a file's name may be no text.
    return " ".join(unicodedata.normalize("NFC", text).split())
