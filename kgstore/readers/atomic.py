"""ATOMIC 2019 (CSV with a JSON list for each relation), ATOMIC-2020 (TSV), and their archives."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import polars as pl

from kgstore.archives import is_archive, unpacked
from kgstore.download import shown
from kgstore.errors import InputError, called
from kgstore.files import suffix_of, text_lines
from kgstore.readers.cells import Record, batches, checked
from kgstore.readers.columns import locate, missing
from kgstore.readers.events import concept_of, key_words
from kgstore.sheets import HEADER_WITHIN, Sheet, headerless_rows, sheet_of

RELEASE = "https://storage.googleapis.com/ai2-mosaic/public/atomic/v1.0/atomic_data.tgz"
RELATIONS = {
    name.lower(): name
    for name in """oEffect oReact oWant xAttr xEffect xIntent xNeed xReact xWant xReason HinderedBy
    isAfter isBefore isFilledBy HasSubEvent Causes AtLocation CapableOf Desires NotDesires
    HasProperty MadeUpOf ObjectUse""".split()
}
STATED = ["head", "relation", "tail"]
# Derived, not stated: from an event to each of its key words. Dearer than any stated fact.
INVOLVES, INVOLVES_WEIGHT = "Involves", 0.5


def read_atomic(path: Path, dropped: Counter[str]) -> Iterator[pl.DataFrame]:
    """A file's facts. A fact weighs as much as the number of people who wrote it."""
    if not is_archive(path):
        yield from _facts(path, dropped)
        return
    for member, name in unpacked(path, _data_files):
        with called(member, f"{path}/{name}"):
            yield from _facts(member, dropped)


def default_name(origins: Iterable[str]) -> str:
    """The two editions get different names, so that both can be loaded."""
    suffixes = {suffix_of(Path(shown(origin))) for origin in origins}
    return "atomic2020" if suffixes <= {".tsv", ".zip"} else "atomic"


def _data_files(names: list[str]) -> list[str]:
    """The 2019 archive holds its facts three times: by split, joined, and joined by event."""
    for ending in ("_all_agg.csv", "_all.csv", (".csv", ".tsv")):
        if found := [name for name in names if name.lower().endswith(ending)]:
            return found
    return []


def _facts(path: Path, dropped: Counter[str]) -> Iterator[pl.DataFrame]:
    lines = text_lines(path)
    top = list(islice(lines, HEADER_WITHIN))
    sheet = sheet_of(path, top, lines, lambda names: {"event", "xwant"} <= set(names))
    records = _lists(path, sheet) if sheet else _rows(path, top, lines)
    tables = []
    for cells in batches(records, STATED):
        answered = cells.filter(~pl.col("tail").str.contains(r"(?i)^[\W_]*(none|n/a)?[\W_]*$"))
        dropped += Counter({"the answer is none": len(cells) - len(answered)})
        tables.append(checked(path, answered, dropped))
    if not tables:
        return
    stated = pl.concat(tables).with_columns(verbal=pl.col("relation").str.ends_with("Effect"))
    heads, tails = stated.select("head").unique(), stated.select("tail", "verbal").unique()
    heads = heads.with_columns(head_concept=_texts(map(concept_of, heads["head"])))
    tails = tails.with_columns(tail_concept=_texts(concept_of(*row) for row in tails.iter_rows()))
    named = (
        stated.join(heads, on="head", maintain_order="left")
        .join(tails, on=["tail", "verbal"], maintain_order="left")
        .filter(pl.col("head_concept") != "", pl.col("tail_concept") != "")
    )
    facts = named.group_by("head", "head_concept", "relation", "tail_concept").agg(
        pl.col("tail").min(), weight=pl.len().cast(pl.Float64)
    )
    dropped += Counter(
        {
            "names only a person": len(stated) - len(named),
            "repeats another fact": len(named) - len(facts),
        }
    )
    yield facts
    events = facts.filter(pl.col("head").str.contains("(?i)person ?x"))
    events = events.group_by("head_concept").agg(pl.col("head").min())
    links = [
        (head, concept, word) for concept, head in events.iter_rows() for word in key_words(concept)
    ]
    yield pl.DataFrame(
        links, dict.fromkeys(("head", "head_concept", "tail"), pl.String), orient="row"
    ).with_columns(relation=pl.lit(INVOLVES), weight=INVOLVES_WEIGHT)


def _lists(path: Path, sheet: Sheet) -> Iterator[Record]:
    header = sheet.header[1]
    event = header.index("event")
    relations = {place: RELATIONS[name] for place, name in enumerate(header) if name in RELATIONS}
    for line, cells in sheet.rows:
        if len(cells) <= max(event, *relations) or any(cells[len(header) :]):
            cause = f"expected {len(header)} columns, but found {len(cells)}. Mend or cut the row."
            raise InputError.at(path, line, cause)
        for place, relation in relations.items():
            if (tails := _strings(cells[place])) is None:
                cause = f'{relation} must be a JSON list, like ["to rest"]. Mend the cell.'
                raise InputError.at(path, line, cause)
            yield from ((line, (cells[event], relation, tail)) for tail in tails)


def _rows(path: Path, top: list[str], rest: Iterable[str]) -> Iterator[Record]:
    order, width = [0, 1, 2], len(STATED)
    for line, cells in headerless_rows(path, top, rest, width):
        padded = cells + [""] * width  # The release has rows with no tail.
        head, relation, tail = (padded[place] for place in order)
        if relation.lower() in RELATIONS and not any(cells[width:]):
            yield line, (head, RELATIONS[relation.lower()], tail)
        elif not missing(places := locate(cells, {}), {}):  # Some copies have a header.
            order, width = [places[name] for name in STATED], len(cells)
        else:
            cause = "expected an event, one of ATOMIC's relations such as xWant, and an inference."
            raise InputError.at(path, line, f"{cause} For other facts, use: whypath load triples")


def _strings(cell: str) -> list[str] | None:
    if cell in ("", "[]"):
        return []
    try:
        values = json.loads(cell)
        "".join(values).encode()
    except (ValueError, TypeError, RecursionError):
        return None
    return values if isinstance(values, list) else None


def _texts(values: Iterable[str]) -> pl.Series:
    return pl.Series(list(values), dtype=pl.String)
