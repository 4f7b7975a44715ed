"""MediaWiki XML dumps, streamed page by page."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import cast
from urllib.parse import quote
from xml.etree.ElementTree import Element, ParseError, XMLPullParser
from xml.parsers.expat import ErrorString

import mwparserfromhell
from mwparserfromhell.definitions import is_single
from mwparserfromhell.nodes import Heading, Node, Tag, Template, Wikilink

from kgstore.errors import InputError
from kgstore.files import too_long
from retrieval.corpora.document import MAX_DOCUMENT, Document

MAX_OPEN = 500  # The parser reads the rest of a page once more for each mark that is never closed.
NOT_PROSE = frozenset(
    "ref references table gallery math chem code source syntaxhighlight pre timeline imagemap "
    "score".split()
)
BACK_MATTER = frozenset(
    "references,notes,sources,bibliography,see also,further reading,external links,"
    "other websites,related pages".split(",")
)

_ATTACHMENT = re.compile(r"\s*(?:(?i:file|image|media|category)|[a-z]{2,3}(?:-[a-z]+)*):")
_CLOSERS = {"{{": "}}", "{|": "|}", "[[": "]]", "[": "]", "<!--": "-->"}
_MARK = re.compile(
    r"<(?P<tag>/?[^\W\d]\w*+)(?=(?P<rest>[^<>]*+>)?)|<!--|-->|\{[{|]|\}\}|\|\}(?!\})|\[\[|\]\]?"
    r"|\[(?=//|\w++:)"
)
_QUOTES = re.compile("''+|__[A-Z]+__")
_EMPTY_BRACKETS = re.compile(r" ?\([\s,;]*\)")


def read_mediawiki(path: Path, lines: Iterable[str], dropped: Counter[str]) -> Iterator[Document]:
    """The last revision of each article."""
    site = None
    for element in _parts(path, lines):
        if base := element.findtext("{*}base"):
            site = base[: max(base.rfind("/"), base.rfind("title=") + 5) + 1]
        elif element.tag.endswith("page"):
            title, texts = element.findtext("{*}title", ""), element.findall("{*}revision/{*}text")
            markup = (texts[-1].text if texts else None) or ""
            if element.find("{*}redirect") is not None or markup[:9].upper() == "#REDIRECT":
                dropped["a redirect"] += 1
            elif element.findtext("{*}ns", "0") != "0":
                dropped["a page that is not an article"] += 1
            elif _is_tangled(markup):
                dropped[f"a page with more than {MAX_OPEN} unclosed tags or brackets"] += 1
            else:
                url = site and site + quote(title.replace(" ", "_"), safe="/:(),'")
                yield Document(title, url, _paragraphs(markup))


def _parts(path: Path, lines: Iterable[str]) -> Iterator[Element]:
    """The root's children, each forgotten once it has been read."""
    parser: XMLPullParser[Element] = XMLPullParser(["start", "end"])
    open_elements: list[Element] = []
    held = 0
    try:
        for number, line in enumerate(lines, 1):
            if (held := held + len(line)) > MAX_DOCUMENT:
                raise too_long(path, number, MAX_DOCUMENT, "a page")
            parser.feed(line)
            for event, element in cast(Iterator[tuple[str, Element]], parser.read_events()):
                if event == "start":
                    open_elements.append(element)
                    continue
                open_elements.pop()
                if len(open_elements) == 1:
                    yield element
                    open_elements[0].clear()
                    held = 0
        parser.close()
    except ParseError as error:
        cause = f"the XML is cut short or damaged ({ErrorString(error.code)}). Download it again."
        raise InputError.at(path, error.position[0], cause) from None


def _is_tangled(markup: str) -> bool:
    """Whether more than `MAX_OPEN` tags and brackets are open at some point."""
    awaited: Counter[str] = Counter()
    depth = 0
    for mark in _MARK.finditer(markup):
        if tag := mark["tag"]:
            if mark["rest"] and (mark["rest"].endswith("/>") or is_single(tag)):
                continue
            text, closer = tag.lower(), None if tag[0] == "/" else f"/{tag.lower()}"
        else:
            text, closer = mark[0], _CLOSERS.get(mark[0])
        if closer:
            awaited[closer] += 1
            if (depth := depth + 1) > MAX_OPEN:
                return True
        elif awaited[text]:
            awaited[text] -= 1
            depth -= 1
    return False


def _paragraphs(markup: str) -> list[str]:
    # One unclosed '' would make the parser take a whole table or template for plain text.
    parts = []
    for node in mwparserfromhell.parse(markup, skip_style_tags=True).nodes:
        if isinstance(node, Heading) and node.title.strip().lower() in BACK_MATTER:
            break
        parts.append(_text(node))
    return _EMPTY_BRACKETS.sub("", _QUOTES.sub("", "".join(parts))).splitlines()


def _text(node: Node) -> str:
    if isinstance(node, Heading):
        return ""
    if isinstance(node, Template):  # Only a measure is needed to finish its sentence.
        is_measure = node.name.strip().lower() in ("convert", "cvt")
        values = [parameter.value.strip() for parameter in node.params] if is_measure else []
        is_range = len(values) > 3 and values[2][:1].isdigit() and values[1] in ("to", "and", "-")
        return " ".join(values[: 4 if is_range else 2])
    if isinstance(node, Wikilink) and _ATTACHMENT.match(str(node.title)):
        return ""
    if isinstance(node, Tag):
        name = str(node.tag).lower()
        if name in NOT_PROSE:
            return ""
        return " " if name == "br" else "".join(map(_text, node.contents.nodes))
    return str(node.__strip__(normalize=True, collapse=False) or "")
