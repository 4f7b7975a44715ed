"""A user's own facts: CSV, TSV, JSON, JSON Lines, Parquet, and Stanford OpenIE's output."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import polars as pl

from kgstore.errors import InputError
from kgstore.files import PARQUET, parquet_table, suffix_of, text_lines
from kgstore.json_files import is_json, json_records
from kgstore.progress import log
from kgstore.readers.cells import BATCH_ROWS, Record, batches, checked
from kgstore.readers.columns import FIELDS, REQUIRED, locate, missing, no_column
from kgstore.sheets import (
    FORMULA,
    HEADER_WITHIN,
    Row,
    Sheet,
    column_name,
    headerless_rows,
    sheet_of,
)
from kgstore.tables import FACT_SCHEMA, KIND

IN_ORDER = {"head": 0, "relation": 1, "tail": 2, "weight": 3}
# Stanford OpenIE's formats: `default`, `reverb` and `ollie`.
OPENIE = {"weight": 0, "head": 1, "relation": 2, "tail": 3}
REVERB = {"head": 2, "relation": 3, "tail": 4, "weight": 11, "sentence": 12}
OLLIE = re.compile(r"([01][.,]\d+): \((?>(.*?); )(?>(.*?); )(.*)\)")
CONFIDENCE = re.compile(r"0[.,]\d+|1[.,]0+")
EXPORTED = list(map(column_name, [*FACT_SCHEMA, "source", KIND]))  # as `export` writes it
RDF = (".ttl", ".nt", ".rdf", ".owl")


@dataclass(frozen=True)
class TriplesReader:
    """A `Reader`. `columns` names, or numbers from 1, the columns of some fields."""

    columns: Mapping[str, str] = field(default_factory=dict)
    decimal_comma: bool = False

    def __call__(self, path: Path, dropped: Counter[str]) -> Iterator[pl.DataFrame]:
        for cells in self._tables(path):
            yield checked(path, cells, dropped, self.decimal_comma)

    def _tables(self, path: Path) -> Iterable[pl.DataFrame]:
        if (suffix := suffix_of(path)) in RDF:
            raise InputError.at(path, None, f"cannot read {suffix} files. Save the facts as CSV.")
        if suffix in PARQUET:
            return [self._parquet(path)]
        lines = text_lines(path)
        top = list(islice(lines, HEADER_WITHIN))
        first = next((line.strip() for line in top if line.strip()), "")
        if is_json(suffix, first):
            return batches(self._json(path, _json_facts(path, chain(top, lines))), FIELDS)
        if OLLIE.fullmatch(first):
            return batches(_ollie(path, chain(top, lines)), list(OPENIE))
        return self._sheet(path, top, lines)

    def _parquet(self, path: Path) -> pl.DataFrame:
        with parquet_table(path) as table:
            places = self._places(path, None, table.columns)
            cells = table.select(**{f: pl.nth(n).cast(pl.String) for f, n in places.items()})
        return cells.with_row_index("line", offset=1)

    def _json(self, path: Path, values: Iterable[tuple[int, Any]]) -> Iterator[Record]:
        places_of = lru_cache(maxsize=64)(lambda keys: locate(keys, self.columns))
        for line, value in values:
            if isinstance(value, dict):
                keys, cells = tuple(value), list(value.values())
                places = places_of(keys)
                if any(name not in places for name in REQUIRED):
                    raise InputError.at(path, line, no_column(keys, self.columns))
            elif isinstance(value, list) and (self.columns or len(value) in (3, 4)):
                cells, places = value, self._by_position(path, line, len(value))
            else:
                cause = 'expected a fact like {"head": "cat", "relation": "IsA", "tail": "pet"}.'
                raise InputError.at(path, line, cause)
            found = {name: _json_text(path, line, name, cells[n]) for name, n in places.items()}
            yield line, [found.get(name) for name in FIELDS]

    def _sheet(self, path: Path, top: list[str], rest: Iterator[str]) -> Iterator[pl.DataFrame]:
        by_name = {f: column for f, column in self.columns.items() if not column.isdecimal()}

        def is_header(names: list[str]) -> bool:
            # With every column numbered, a header must still look like one.
            chosen = self.columns if by_name else {}
            return not missing(locate(names, chosen), chosen)

        places: Mapping[str, int]
        if sheet := sheet_of(path, top, rest, is_header):
            line, header = sheet.header
            if any(text.strip(" \t,;|\r\n") for text in top[: line - 1]):
                log.info("%s: the header is on line %d. What is above it is skipped.", path, line)
            places = self._places(path, line, header)
            for cells in _below_header(sheet, places):
                yield _unescaped(cells) if header == EXPORTED else cells
            return
        rows = headerless_rows(path, top, rest, len(REQUIRED))
        if (first := next(rows, None)) is None:
            return
        places, width = self._headerless(path, *first, bool(by_name))
        for cells in batches(_picked(path, chain([first], rows), places, width), list(places)):
            if places is OPENIE or places is REVERB:  # Java writes these in the user's locale.
                cells = cells.with_columns(pl.col("weight").str.replace(",", ".", literal=True))
            yield cells

    def _headerless(
        self, path: Path, line: int, cells: list[str], expects_header: bool
    ) -> tuple[Mapping[str, int], int]:
        """The columns and the greatest width of a file that begins with these cells."""
        if expects_header or (not self.columns and len(locate(cells, {})) > 1):
            raise InputError.at(path, line, no_column(cells, self.columns))
        if self.columns:
            return self._by_position(path, line, len(cells)), len(cells)
        if len(cells) == 4 and CONFIDENCE.fullmatch(cells[0]) and not _is_number(cells[3]):
            return OPENIE, len(cells)
        if len(cells) > 12 and CONFIDENCE.fullmatch(cells[11]) and cells[1].isdecimal():
            return REVERB, len(cells)
        if any(cells[4:]) or (any(cells[3:]) and not _is_number(cells[3])):
            numbered = "If this is no header, give --head 1 --relation 2 --tail 3."
            raise InputError.at(path, line, f"{no_column(cells, {})} {numbered}")
        if len(cells) >= len(REQUIRED):
            log.info(
                "%s has no known header, so its first fact is: %s. If that is a header, load it "
                "again with --head, --relation and --tail.",
                path,
                " | ".join(cell[:40] for cell in cells[:3]),
            )
        return IN_ORDER, len(IN_ORDER)

    def _by_position(self, path: Path, line: int, width: int) -> dict[str, int]:
        if not self.columns:
            return {name: n for name, n in IN_ORDER.items() if n < width}
        return self._places(path, line, [str(number + 1) for number in range(width)])

    def _places(self, path: Path, line: int | None, header: Sequence[str]) -> dict[str, int]:
        places = locate(header, self.columns)
        if missing(places, self.columns):
            raise InputError.at(path, line, no_column(header, self.columns))
        names = list(map(column_name, header))
        for name, place in places.items():
            if name not in self.columns and names.count(names[place]) > 1:
                cause = f"two columns are called {header[place]!r}. Rename one of them."
                raise InputError.at(path, line, cause)
        return places


def _below_header(sheet: Sheet, places: Mapping[str, int]) -> Iterator[pl.DataFrame]:
    for table in sheet.plain_tables(BATCH_ROWS):
        yield table.select("line", **{name: pl.nth(place) for name, place in places.items()})
    rows = (row for row in sheet.rows if not sheet.is_header(row[1]))
    yield from batches(_picked(sheet.path, rows, places, len(sheet.header[1])), list(places))


def _unescaped(cells: pl.DataFrame) -> pl.DataFrame:
    """Less the mark that `export` puts before a formula."""
    marked = [column.name for column in cells.drop("line") if column.str.starts_with("'").any()]
    return cells.with_columns(pl.col(marked).str.replace(f"^'({FORMULA})", "$1"))


def _picked(
    path: Path, rows: Iterable[Row], places: Mapping[str, int], width: int
) -> Iterator[Record]:
    """The wanted cells of each row."""
    wanted, needed = itemgetter(*places.values()), max(places[name] for name in REQUIRED) + 1
    for line, cells in rows:
        if len(cells) != width:
            found = f"found {len(cells)} column{'s' * (len(cells) > 1)}"
            if len(cells) < needed:
                cause = f"expected head, relation and tail, but {found}. Mend or cut the row."
                raise InputError.at(path, line, cause)
            if any(cells[width:]):
                cause = f"{found}, not {width}. Put quotes round a cell that holds the separator."
                raise InputError.at(path, line, cause)
            cells += [""] * (width - len(cells))
        yield line, wanted(cells)


def _ollie(path: Path, lines: Iterable[str]) -> Iterator[Record]:
    for line, text in enumerate(lines, 1):
        if match := OLLIE.fullmatch(text.strip()):
            yield line, [match[1].replace(",", "."), *match.groups()[1:]]
        elif text.strip() and not text.startswith("No extractions in"):
            raise InputError.at(path, line, "expected '1.0: (head; relation; tail)'. Mend the row.")


def _json_facts(path: Path, lines: Iterable[str]) -> Iterator[tuple[int, Any]]:
    """Each record is a fact, unless it is CoreNLP's document, which keeps them by sentence."""
    for line, record in json_records(path, lines):
        if isinstance(record, dict) and isinstance(sentences := record.get("sentences"), list):
            parts = (part.get("openie") for part in sentences if isinstance(part, dict))
            yield from ((line, f) for facts in parts if isinstance(facts, list) for f in facts)
        else:
            yield line, record


def _json_text(path: Path, line: int, name: str, value: Any) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, dict | list):
        raise InputError.at(path, line, f"the {name} must be text or a number. Give one a fact.")
    return None if value is None else str(value)


def _is_number(cell: str) -> bool:
    return re.fullmatch(r"[+\-−]?[\d.,\s]*\d[.,]?(e[+-]?\d+)?\s?%?", cell, re.I) is not None
