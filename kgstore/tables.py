"""Facts in bulk: the table that readers yield and that stores keep."""

from collections import Counter
from collections.abc import Iterable

import polars as pl
import xxhash

from kgstore.facts import ID_SEPARATOR, fold

# A reader must give the first three columns. A fact joins the concepts that `head` and `tail`
# name, unless `head_concept` or `tail_concept` names another: "PersonX plays the guitar" is shown
# as stated, but hangs on `play guitar`.
FACT_SCHEMA = pl.Schema(
    {
        "head": pl.String,
        "relation": pl.String,
        "tail": pl.String,
        "weight": pl.Float64,
        "head_concept": pl.String,
        "tail_concept": pl.String,
        "head_id": pl.String,
        "tail_id": pl.String,
        "sentence": pl.String,
        "title": pl.String,
        "url": pl.String,
    }
)
ENDS = ("head", "tail")
KIND = "whypath_kind"  # An export has this column too, so that its source comes back as it was.


def concept_name(end: str) -> pl.Expr:
    """The name of the concept at a fact's `head` or `tail`."""
    return pl.coalesce(f"{end}_concept", end)


def tidy_facts(batches: Iterable[pl.DataFrame], dropped: Counter[str]) -> pl.DataFrame:
    """One source's facts as they are stored: with `head_key` and `tail_key`, distinct and sorted.

    Of repeated facts the heaviest stays. Rows that go are counted in `dropped`, by reason.
    """
    facts = pl.concat([pl.DataFrame(schema=FACT_SCHEMA), *batches], how="diagonal_relaxed")
    facts = _with_keys(_one_name_per_id(facts.with_columns(pl.col("weight").fill_null(1.0))))
    linking = facts.filter(pl.col("head_key") != pl.col("tail_key"))
    identity = ["head_key", "tail_key", "relation", "_head", "_tail"]
    distinct = (
        linking.with_columns(
            # Different wordings that hang on one concept are different facts.
            pl.when(pl.col(f"{end}_concept").is_not_null()).then(end).alias(f"_{end}")
            for end in ENDS
        )
        .sort([*identity, -pl.col("weight")], maintain_order=True)
        .filter(pl.any_horizontal(pl.col(identity).ne_missing(pl.col(identity).shift())))
        .drop("_head", "_tail")
    )
    dropped += Counter(
        {
            "links a concept to itself": len(facts) - len(linking),
            "repeats another fact": len(linking) - len(distinct),
        }
    )
    return distinct


def digest_of(table: pl.DataFrame) -> str:
    """A hash of a table's text and numbers that no library's version or file format enters."""
    digest = xxhash.xxh3_128()
    for column in table.iter_columns():
        present = column.drop_nulls()
        digest.update(column.is_null().to_numpy().tobytes())
        if present.dtype == pl.String:
            digest.update(present.str.len_bytes().to_numpy().astype("<u4").tobytes())
            digest.update(present.str.join("").item().encode())
        else:
            digest.update(present.to_numpy().astype("<f8").tobytes())
    return digest.hexdigest()


def _one_name_per_id(facts: pl.DataFrame) -> pl.DataFrame:
    """Within a source an id is the identity, so its other spellings hang on the first one."""
    named = pl.concat(facts.select(id=f"{end}_id", name=concept_name(end)) for end in ENDS)
    first = named.drop_nulls("id").unique("id", keep="first")
    if first.is_empty():
        return facts
    for end in ENDS:
        name = pl.col(f"{end}_id").replace_strict(first["id"], first["name"], default=None)
        facts = facts.with_columns(
            pl.coalesce(pl.when(name != pl.col(end)).then(name), f"{end}_concept").alias(
                f"{end}_concept"
            )
        )
    return facts


def _with_keys(facts: pl.DataFrame) -> pl.DataFrame:
    names = pl.concat(facts.select(name=concept_name(end)) for end in ENDS)["name"]
    names = names.filter(names.str.contains("[^a-z0-9 ]|  |^ | $")).unique()  # Others fold as is.
    folded = pl.Series([fold(name) for name in names], dtype=pl.String)
    return facts.with_columns(
        pl.concat_str(
            concept_name(end).replace(names, folded),
            f"{end}_id",
            separator=ID_SEPARATOR,
            ignore_nulls=True,
        ).alias(f"{end}_key")
        for end in ENDS
    )
