"""ConceptNet's assertions dump: five tab-separated columns, in many languages."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from kgstore.errors import InputError
from kgstore.files import line_tables

RELEASE = (
    "https://s3.amazonaws.com/conceptnet/downloads/2019/edges/conceptnet-assertions-5.7.0.csv.gz"
)
COLUMNS = ["uri", "relation", "head", "tail", "about"]


def read_conceptnet(path: Path, dropped: Counter[str]) -> Iterator[pl.DataFrame]:
    """Stream the English-to-English facts, and count the other rows in `dropped`, by reason."""
    text, weight = pl.col("text"), pl.col("weight")
    for lines in line_tables(path):
        lines = lines.with_columns(text.str.strip_chars_end()).filter(text != "")
        tabs = text.str.count_matches("\t", literal=True)
        for line, count in lines.filter(tabs != 4).select("line", tabs).head(1).iter_rows():
            cause = f"expected ConceptNet's 5 tab-separated columns, but found {count + 1}."
            raise InputError.at(path, line, f"{cause} Give the assertions file as published.")
        _refuse(path, lines.filter(~text.str.ends_with("}")), "the last column is cut short")

        links = lines.filter(text.str.contains("\t/r/ExternalURL\t", literal=True))
        rows = (
            # Nine rows in ten go here, before the dearer work of splitting them.
            lines.filter(text.str.contains("\t/c/en/[^\t]*\t/c/en/"))
            .select("line", text.str.split_exact("\t", 4).struct.rename_fields(COLUMNS))
            .unnest("text")
            .filter(pl.col("relation") != "/r/ExternalURL")
            .select(
                "line",
                _after("relation", "/r/").str.strip_suffix("/").replace("", None),
                *map(_term, ("head", "tail")),
                weight=pl.col("about").str.extract(r'"weight": *([^,}]*)').fill_null("1"),
            )
            .with_columns(weight.str.strip_chars().cast(pl.Float64, strict=False))
        )
        _refuse(path, rows.filter(~weight.is_finite().fill_null(False)), "the weight is no number")
        unnamed = rows.filter(pl.any_horizontal(pl.all().is_null()))
        _refuse(path, unnamed, "expected a relation like /r/IsA and terms like /c/en/bird")
        facts = rows.filter(weight > 0).drop("line")
        dropped += Counter(
            {
                "not English to English": len(lines) - len(links) - len(rows),
                "a link to another site": len(links),
                "a weight of zero or less": len(rows) - len(facts),
            }
        )
        yield facts


def _after(column: str, prefix: str) -> pl.Expr:
    """Null without the prefix. A regular expression's groups would take several times as long."""
    uri = pl.col(column)
    return pl.when(uri.str.starts_with(prefix)).then(uri.str.strip_prefix(prefix))


def _term(column: str) -> pl.Expr:
    """The third segment, if it holds a word. What follows it is a word sense."""
    term = _after(column, "/c/en/").str.splitn("/", 2).struct[0]
    words = term.str.replace_all("_", " ", literal=True)
    return pl.when(words.str.strip_chars(" ") != "").then(words).alias(column)


def _refuse(path: Path, rows: pl.DataFrame, cause: str) -> None:
    if len(rows):
        raise InputError.at(path, rows["line"][0], f"{cause}. Mend the line, or download it again.")
