"""JSON as programs save it: one record a line, records over many lines, or one list of them."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from kgstore.errors import InputError
from kgstore.files import joined

JSON = (".json", ".jsonl", ".ndjson")
MAX_DOCUMENT = 256 << 20  # characters; JSON that is not JSON Lines is held whole

# Numbers stay as written: as names, ids or choices, 1.10 is not 1.1. NaN is a data frame's blank.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda word: None if word == "NaN" else word
)
_OPENING = re.compile(r'\s*(?:\{\s*(?:"|$)|(?:\[\s*){1,2}(?:\{|"|$))')
_LIST_OF_RECORDS = re.compile(r"\[\s*(?=[\[{])")
_AFTER_ITEM = re.compile(r"\s*(?:,\s*|(\]))")
_NOT_SPACE = re.compile(r"\S")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def is_json(suffix: str, first_line: str) -> bool:
    return suffix in JSON or _OPENING.match(first_line) is not None


def json_records(path: Path, lines: Iterable[str]) -> Iterator[tuple[int, Any]]:
    """Stream a file's records, each with the line that it starts on."""
    rest, first = iter(lines), True
    for line, text in enumerate(rest, 1):
        if text.isspace():
            continue
        if first and _goes_on(text.strip()):
            ended = (part.rstrip("\r\n") + "\n" for part in chain([text], rest))
            text = joined(path, line, ended, MAX_DOCUMENT, "JSON other than JSON Lines")
        first = False
        yield from _records(path, line, text.rstrip())


def _goes_on(text: str) -> bool:
    return text[-1] in "[{," or (text[0] == "[" and text[-1] != "]")


def _records(path: Path, first_line: int, text: str) -> Iterator[tuple[int, Any]]:
    line, counted = first_line, 0
    try:
        for start, stop, record in _scan(text):
            line, counted = line + text.count("\n", counted, start), start
            if _SURROGATE.search(text, start, stop):
                json.dumps(record, ensure_ascii=False).encode()
            if record != []:
                yield line, record
    except json.JSONDecodeError as error:
        detail = f"{error.msg.removesuffix(' at')}, column {error.colno}"
        cause = f"this is not JSON ({detail}). Mend it."
        raise InputError.at(path, first_line + error.lineno - 1, cause) from None
    except UnicodeEncodeError:
        raise InputError.at(path, line, "a \\u escape gives half a character. Mend it.") from None
    except RecursionError:
        raise InputError.at(path, line, "the JSON is nested too deeply. Check the file.") from None


def _scan(text: str) -> Iterator[tuple[int, int, Any]]:
    """Each record with its span. A list is taken item by item, so it is never built."""
    stop = 0
    while following := _NOT_SPACE.search(text, stop):
        listed = _LIST_OF_RECORDS.match(text, following.start())
        start = listed.end() if listed else following.start()
        while True:
            record, stop = _DECODER.raw_decode(text, start)
            yield start, stop, record
            if not listed:
                break
            if not (after := _AFTER_ITEM.match(text, stop)):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, stop)
            start = stop = after.end()
            if after[1]:
                break
