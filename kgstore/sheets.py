"""CSV and TSV as people save them: any common separator, empty rows, a title above the header."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import polars as pl

from kgstore.errors import InputError
from kgstore.progress import log

SEPARATORS = "\t,;|"
HEADER_WITHIN = 30  # lines
# A spreadsheet would run a cell that starts so. One more ' in front keeps it text, reversibly.
FORMULA = r"'*[=+@\t\r-]"

Row = tuple[int, list[str]]  # the line that it starts on, and its trimmed cells


@dataclass
class Sheet:
    path: Path
    separator: str
    header: Row  # with cells as `column_name` gives them
    lines: Iterator[str]  # those that are not yet read
    line: int  # the number of the first of them

    @property
    def rows(self) -> Iterator[Row]:
        return read_rows(self.path, self.lines, self.separator, self.line)

    def is_header(self, cells: Sequence[str]) -> bool:
        """Joined files repeat their header."""
        names = self.header[1]
        return cells[0].lower() == names[0] and list(map(column_name, cells)) == names

    def plain_tables(self, size: int) -> Iterator[pl.DataFrame]:
        """A faster start than `rows`: tables of the trimmed cells, and `line` after them.

        It stops before the first `size` lines that are not simply rows of the header's width.
        """
        while lines := list(islice(self.lines, size)):
            if (table := self._plain_table(pl.Series("text", lines))) is None:
                self.lines = chain(lines, self.lines)
                return
            yield table.with_columns(line=pl.int_range(self.line, self.line + len(lines)))
            self.line += len(lines)

    def _plain_table(self, lines: pl.Series) -> pl.DataFrame | None:
        names = self.header[1]
        odd = lines.str.count_matches(self.separator, literal=True) != len(names) - 1
        odd |= lines.str.len_bytes() > csv.field_size_limit()
        if odd.any() or lines.str.contains(r'["\x1c-\x1f]').any():  # Only Python trims the latter.
            return None
        table = lines.str.split_exact(self.separator, len(names) - 1).struct.unnest()
        table = table.select(pl.all().str.strip_chars())
        doubtful = table.filter(pl.first().str.to_lowercase().is_in(["", names[0]]))
        plain = all(any(cells) and not self.is_header(cells) for cells in doubtful.iter_rows())
        return table if plain else None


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
                below = chain(top[number:], rest)
                return Sheet(path, separator, (number, names), below, number + 1)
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
            if any(trimmed := list(map(str.strip, cells))):
                yield number, trimmed
        line += len(taken)
        taken.clear()


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator), [])
