"""Question files: JSON and Parquet in the benchmarks' layouts, and CSV."""

import re
import reprlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice, zip_longest
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from kgstore.errors import InputError
from kgstore.facts import fold
from kgstore.files import PARQUET, parquet_table, plain_name, suffix_of, text_lines
from kgstore.json_files import is_json, json_records
from kgstore.sheets import HEADER_WITHIN, column_name, sheet_of
from retrieval.question import Question

# Field and column names, as `column_name` gives them.
QUESTION_FIELDS = ("question", "questionstem", "stem", "questiontext")
ANSWER_FIELDS = ("answerkey", "answer", "correct", "correctanswer", "label", "gold")
CHOICE_FIELD = re.compile(r"(?:choice|option|answer|ending)(?:([a-z])|(\d{1,2}))(?:text)?|([a-z])")
EXAMPLE = 'a question like {"question": "…", "choices": ["…", "…"]}'

Record = dict[str, Any]


def read_questions(
    path: Path, labels: Path | None = None, labelled: bool = False
) -> Iterator[Question]:
    """Stream a file's questions. With `labelled`, each must have its answer, which is then read.

    `labels` holds one answer a line. Social IQa's is found by its name, beside the questions.
    """
    records = _records(path)
    beside = plain_name(path).with_name(f"{plain_name(path).stem}-labels.lst")
    if labelled and (labels or beside.exists()):
        records = _with_labels(records, path, labels or beside)
    keys = _AnswerKeys()
    waiting: list[tuple[int, Question, Any]] = []
    number = 0
    for number, (line, record) in enumerate(records, 1):
        with _located(path, line):
            question = _question(record, number)
            if not labelled:
                yield question
                continue
            key = _first(record, ANSWER_FIELDS)
            keys.note(question, key)
            waiting.append((line, question, key))
    if not number:
        raise InputError.at(path, None, "it holds no questions. Check the file.")
    for line, question, key in waiting:
        with _located(path, line):
            yield replace(question, answer=keys.position(question, key))


class _AnswerKeys:
    """Reads answers given as labels, numbers or text. The whole file settles which they are."""

    def __init__(self) -> None:
        self.fitting = {"label", "text", "number from 0", "number from 1"}

    def note(self, question: Question, key: Any) -> None:
        if key is None:
            raise InputError(
                "the question has no answer, so it cannot be scored. Add an answerKey field or an "
                "answer column, or give --labels. For unlabelled questions, use `whypath answer`."
            )
        if not (readings := _readings(question, key)):
            labels = ", ".join(question.labels)
            shown = reprlib.repr(key)
            raise InputError(f"the answer {shown} is not a choice. Give one of {labels}.")
        self.fitting &= readings.keys()

    def position(self, question: Question, key: Any) -> int:
        readings = _readings(question, key)
        ways = self.fitting or readings.keys()
        ways = {"label"} if "label" in ways else ways
        if len({question.slots[readings[way]] for way in ways}) > 1:
            either = " or as a ".join(sorted(ways))
            raise InputError(f"the answer {key!r} can be read as a {either}. Give letters instead.")
        return min(readings[way] for way in ways)


def _readings(question: Question, key: Any) -> dict[str, int]:
    written = fold(_text(key))
    names = {
        "label": (question.labels, written.strip("().")),
        "text": (question.choices, written),
        "number from 0": (range(len(question.choices)), written.removesuffix(".0")),
        "number from 1": (range(1, len(question.choices) + 1), written.removesuffix(".0")),
    }
    found = {}
    for way, (options, wanted) in names.items():
        folded = [fold(str(option)) for option in options]
        if wanted in folded:
            found[way] = folded.index(wanted)
    return found


@contextmanager
def _located(path: Path, line: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        message = str(error)
        raise InputError.at(path, line, message[0].lower() + message[1:]) from error


def _records(path: Path) -> Iterator[tuple[int, Record]]:
    if (suffix := suffix_of(path)) in PARQUET:
        with parquet_table(path) as table:
            yield from _named(path, enumerate(table.iter_rows(named=True), 1))
        return
    lines = text_lines(path)
    top = list(islice(lines, HEADER_WITHIN))
    if is_json(suffix, first := "".join(top).strip()):
        yield from _named(path, json_records(path, chain(top, lines)))
    elif first or any(map(str.strip, lines)):
        yield from _sheet_records(path, top, lines)


def _named(path: Path, records: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Record]]:
    for line, record in records:
        if not isinstance(record, dict):
            raise InputError.at(path, line, f"expected {EXAMPLE}.")
        yield line, {column_name(name): value for name, value in record.items()}


def _sheet_records(path: Path, top: list[str], rest: Iterable[str]) -> Iterator[tuple[int, Record]]:
    def is_header(names: list[str]) -> bool:
        return any(name in QUESTION_FIELDS for name in names) and any(
            CHOICE_FIELD.fullmatch(name) for name in names
        )

    if (sheet := sheet_of(path, top, rest, is_header)) is None:
        cause = "expected JSON, or CSV with a header such as: question,A,B,C,answer."
        raise InputError.at(path, None, cause)
    header_line, names = sheet.header
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError.at(path, header_line, f"two columns are called {repeated[0]}. Rename one.")
    # In a row with a cell too few, the answer would slip into the last choice's place.
    least = max((n + 1 for n, name in enumerate(names) if name in ANSWER_FIELDS), default=0)
    for line, cells in sheet.rows:
        if len(cells) < least:
            cause = f"expected {len(names)} columns, but found {len(cells)}."
            raise InputError.at(path, line, f"{cause} Leave an empty cell for what is missing.")
        if any(cells[len(names) :]):
            cause = f"expected {len(names)} columns, but found {len(cells)}."
            raise InputError.at(path, line, f"{cause} Quote cells that hold {sheet.separator!r}.")
        if [column_name(cell) for cell in cells] != names:
            yield line, dict(zip_longest(names, cells[: len(names)], fillvalue=""))


def _with_labels(
    records: Iterator[tuple[int, Record]], path: Path, labels: Path
) -> Iterator[tuple[int, Record]]:
    keys = (line.strip() for line in text_lines(labels) if line.strip())
    for entry, key in zip_longest(records, keys):
        if entry is None or key is None:
            cause = f"it has {'fewer' if key is None else 'more'} lines than {path} has questions."
            raise InputError.at(labels, None, f"{cause} Give one answer a line, in the same order.")
        yield entry[0], entry[1] | {"answerkey": key}


def _question(record: Record, number: int) -> Question:
    stem, choices = _first(record, QUESTION_FIELDS), _first(record, ("choices", "options"))
    if isinstance(stem, dict):
        choices, stem = stem.get("choices", choices), stem.get("stem")
    labels: list[Any] = []
    try:
        if choices is None:
            labels, choices = _choice_fields(record)
        elif isinstance(choices, dict) and "text" in choices:  # Hugging Face's columns
            labels, choices = choices.get("label", []), choices["text"]
        elif isinstance(choices, dict):
            labels, choices = list(choices), list(choices.values())
        elif any(isinstance(choice, dict) for choice in choices):
            labels = [choice["label"] for choice in choices if "label" in choice]
            choices = [choice["text"] for choice in choices]
        if not isinstance(choices, list):
            raise TypeError
        gold = tuple((_text(h), _text(r), _text(t)) for h, r, t in record.get("goldpath") or ())
    except (KeyError, TypeError, ValueError):
        raise InputError(
            f"expected {EXAMPLE}, and any gold_path as a list of [head, relation, tail]."
        ) from None
    text = _text(stem)
    if text.strip():
        text = f"{_text(record.get('context'))} {text}"
    identifier = _text(record.get("id")) or f"q{number}"
    question = Question.of(text, list(map(_text, choices)), identifier, list(map(_text, labels)))
    return replace(question, gold_path=gold)


def _choice_fields(record: Record) -> tuple[list[str], list[Any]]:
    """Choices that have a field each: `A`, `answerA`, `choice 1`. Blank ones may come last."""
    fields = sorted(
        (match[1] or match[3] or f"{int(match[2]):02}", name)
        for name in record
        if (match := CHOICE_FIELD.fullmatch(name))
    )
    while fields and not _text(record[fields[-1][1]]):
        fields.pop()
    if not fields:
        raise KeyError("choices")
    start = fields[0][0]
    numbers = [f"{number:02}" for number in range(start != "00", len(fields) + 1)]
    marks = numbers if start.isdecimal() else ascii_lowercase
    for (mark, name), due in zip(fields, marks, strict=False):
        if mark != due:  # Such as a column `n` of row numbers.
            raise InputError(
                f"the field {name!r} reads as a choice, but is out of their order. Rename it."
            )
    labels = [] if start.isdecimal() else [mark.upper() for mark, _ in fields]
    return labels, [record[name] for _, name in fields]


def _first(record: Record, names: tuple[str, ...]) -> Any:
    return next((record[name] for name in names if record.get(name) not in (None, "")), None)


def _text(value: Any) -> str:
    if isinstance(value, dict | list):
        raise InputError(f"expected text, but found {reprlib.repr(value)}.")
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
