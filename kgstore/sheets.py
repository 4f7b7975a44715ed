"""CSV and TSV as people save them: any common separator, empty rows, a title above the header."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from kgstore.errors import InputError
from kgstore.progress import log

SEPARATORS = "\t,;|"
HEADER_WITHIN = 30  # lines
# A spreadsheet would run a cell that starts so. One more ' in front keeps it text, reversibly.
FORMULA = r"'*[=+@\t\r-]"

Row = tuple[int, list[str]]  # the line that it starts on, and its trimmed cells


@dataclass(frozen=True)
class Sheet:
    separator: str
    header: Row  # with cells as `column_name` gives them
    rows: Iterator[Row]


def inert(cell: str) -> str:
    """Text for a cell of CSV output, which no spreadsheet runs."""
    return f"'{cell}" if re.match(FORMULA, cell) else cell


def column_name(cell: str) -> str:
    """A header cell without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", cell.casefold())


def sheet_of(
    path: Path, top: list[str], rest: Iterable[str], is_header: Callable[[list[str]], bool]
) -> Sheet | None:
    """The rows below the first of the `top` lines that `is_header` accepts, if there is one."""
    for number, line in enumerate(top, 1):
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            if is_header(names := [column_name(cell) for cell in _cells(line, separator)]):
                below = read_rows(path, chain(top[number:], rest), separator, number + 1)
                return Sheet(separator, (number, names), below)
    return None


def headerless_rows(path: Path, top: list[str], rest: Iterable[str], columns: int) -> Iterator[Row]:
    """The rows of a file with no header and at least so many columns, less any title."""

    def fit(separator: str) -> tuple[int, bool]:
        widths = [len(_cells(line, separator)) for line in top]
        return sum(width >= columns for width in widths), max(widths, default=0) > 1

    separator = max(SEPARATORS, key=fit)
    filled = [sum(map(bool, _cells(line, separator))) for line in top]
    start = next((number for number, count in enumerate(filled) if count > 1), 0)
    if any(filled[:start]):
        log.info("%s: the rows start on line %d. What is above it is skipped.", path, start + 1)
    return read_rows(path, chain(top[start:], rest), separator, start + 1)


def read_rows(path: Path, lines: Iterable[str], separator: str, first_line: int) -> Iterator[Row]:
    """The rows that are not empty."""
    taken: list[str] = []

    def recorded() -> Iterator[str]:
        for text in lines:
            taken.append(text)
            yield text

    reader = csv.reader(recorded(), delimiter=separator, skipinitialspace=True, strict=True)
    line = first_line
    while True:
        try:
            rows = [next(reader)]
            if len(taken) > 1 and separator == "\t" and any("\t" in cell for cell in rows[0]):
                raise csv.Error("a stray quote has swallowed whole rows")
        except StopIteration:
            return
        except csv.Error as error:
            if separator != "\t":
                remedy = 'Quote a cell that holds a ", and double that mark.'
                raise InputError.at(
                    path, line, f"cannot split the row ({error}). {remedy}"
                ) from error
            # Spreadsheets quote cells in TSV, but most programs write a " as it stands.
            rows = [text.split("\t") for text in taken]
        for number, cells in enumerate(rows, line):
            if any(trimmed := [cell.strip() for cell in cells]):
                yield number, trimmed
        line += len(taken)
        taken.clear()


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator), [])
