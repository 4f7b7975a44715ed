"""From cells as people write them to checked facts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import polars as pl

from kgstore.errors import InputError
from kgstore.readers.columns import REQUIRED

BATCH_ROWS = 100_000
MAX_NAME = 2000  # bytes; the key of a longer name could overflow Neo4j's index

Record = tuple[int, Sequence[str | None]]  # a line's number, and its cells


def batches(records: Iterable[Record], fields: Sequence[str]) -> Iterator[pl.DataFrame]:
    """Tables of `line` and the fields, as text."""
    rest = iter(records)
    while batch := list(islice(rest, BATCH_ROWS)):
        lines, rows = zip(*batch, strict=True)
        columns = dict(zip(fields, zip(*rows, strict=True), strict=True))
        yield pl.DataFrame(columns, dict.fromkeys(fields, pl.String)).with_columns(
            line=pl.Series(lines)
        )


def checked(
    path: Path | str, cells: pl.DataFrame, dropped: Counter[str], decimal_comma: bool = False
) -> pl.DataFrame:
    """The facts in a table of `line` and text. The first unusable row raises an `InputError`."""
    cells = cells.with_columns(map(_tidied, cells.drop("line")))
    for field in cells.columns:
        cell = pl.col(field)
        if field in REQUIRED:
            blank = cell.str.contains(r"^[_ ]*$").fill_null(True)
            refuse(path, cells.filter(blank), f"the {field} is blank. Fill it in, or cut the row.")
        if field.startswith(REQUIRED):
            cause = f"the {field} has over {MAX_NAME:,} bytes. Shorten it, or close its quotes."
            refuse(path, cells.filter(cell.str.len_bytes() > MAX_NAME), cause)
            cause = f"the {field} holds a NUL character. Remove it."
            refuse(path, cells.filter(cell.str.contains("\0", literal=True)), cause)
    cited = pl.col("sentence").is_not_null() if "sentence" in cells.columns else pl.lit(False)
    cells = cells.with_columns(pl.when(cited).then(c) for c in ("title", "url") if c in cells)
    # A data frame writes 7 as 7.0 in a column with gaps, and may not do so in the other column.
    cells = cells.with_columns(pl.col("^.*_id$").str.replace(r"^(\d+)\.0$", "$1"))
    if "weight" not in cells.columns:
        return cells.drop("line")
    facts = cells.with_columns(weight=_weights(path, cells, decimal_comma)).drop("line")
    positive = facts.filter(pl.col("weight").fill_null(1) > 0)
    dropped += Counter({"a weight of zero or less": len(facts) - len(positive)})
    return positive


def refuse(path: Path | str, rows: pl.DataFrame, cause: str) -> None:
    """Raise for the first of these rows, if there is one. `cause` may hold `{weight}`."""
    if len(rows):
        row = rows.row(0, named=True)
        raise InputError.at(path, row["line"], cause.replace("{weight}", f"{row.get('weight')}"))


def _tidied(cells: pl.Series) -> pl.Series:
    """In one Unicode form, with single spaces between words, and null for nothing."""
    untidy = cells.str.contains(r"[^!-~ ]|  |^ | $").arg_true()
    mended = cells.gather(untidy).str.normalize("NFC").str.replace_all(r"[\s\x1c-\x1f]+", " ")
    return cells.clone().scatter(untidy, mended.str.strip_chars()).replace("", None)


def _weights(path: Path | str, rows: pl.DataFrame, decimal_comma: bool) -> pl.Series:
    cells = rows.select("line", "weight").unique("weight", keep="first", maintain_order=True)
    text = pl.col("weight").str.replace_all(r"[\s'’]", "").str.replace("−", "-", literal=True)
    # 1,234 reads both ways, unless another weight shows which mark is the decimal one.
    grouped = r"^[+-]?[1-9]\d{0,2}%s\d{3}%%?$"
    commas = text.str.contains(r"^[^,]*,[^.,]*$") & ~text.str.contains(grouped % ",")
    points = text.str.contains(r"^[^.]*\.[^.,]*$") & ~text.str.contains(grouped % r"\.")
    if decimal_comma or cells.select(commas.any()).item():
        cause = "the weight {weight} has a decimal point, and others a comma. Use one of them."
        refuse(path, cells.filter(points), cause)
        if not decimal_comma:
            cause = "the weight {weight} is ambiguous. Give --decimal-comma, or write it plainly."
            refuse(path, cells.filter(text.str.contains(grouped % r"\.")), cause)
        text = text.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True)
    else:
        cause = "the weight {weight} is ambiguous. Give --decimal-comma, or remove the comma."
        refuse(path, cells.filter(text.str.contains(grouped % ",") & ~points.any()), cause)
        text = text.str.replace_all(r",(\d{3})", "$1")
    scale = pl.when(text.str.ends_with("%")).then(100).otherwise(1)
    number = text.str.strip_suffix("%").cast(pl.Float64, strict=False) / scale
    unread = text.is_not_null() & ~number.is_finite().fill_null(False)
    refuse(path, cells.filter(unread), "the weight '{weight}' is no number. Mend it or clear it.")
    numbers = cells.select(number).to_series()
    return rows["weight"].replace_strict(cells["weight"], numbers, return_dtype=pl.Float64)
