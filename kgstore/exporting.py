"""Writing the loaded facts out: as tables that `load triples` reads, or for `neo4j-admin`."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from kgstore.atomic_write import replacing
from kgstore.errors import InputError, StoreError
from kgstore.facts import ID_SEPARATOR
from kgstore.manifest import Manifest, Selection, Source
from kgstore.progress import log
from kgstore.schema import concepts_of, relationships
from kgstore.sheets import FORMULA
from kgstore.store import GraphStore
from kgstore.tables import FACT_SCHEMA, KIND

IMPORT_TYPES = {"weight": "double", "whypath_load": "long", "row": "long", "cost": "long"}


def export(store: GraphStore, selection: Selection, folder: Path, form: str) -> list[Path]:
    """Write the selected sources into a new or empty folder, and return the files."""
    if not (manifest := store.manifest()).sources:
        raise InputError("Nothing is loaded, so there is nothing to export.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is in use. Name a new or empty folder.")
    sources = {source: store.facts(source) for source in manifest.select_some(selection)}
    for source in sources:
        if source.sentences:
            log.info("Only the facts of %r are exported, and not its sentences.", source.name)
    tables = _import_tables(sources) if form == "neo4j-admin" else _source_tables(sources, form)
    paths = [folder / name for name in tables]
    try:
        for path, table in zip(paths, tables.values(), strict=True):
            with replacing(path) as scratch, scratch.open("wb") as file:
                if form == "parquet":
                    table.write_parquet(file)
                else:
                    table.write_csv(file, separator="\t" if form == "tsv" else ",")
    except (OSError, pl.exceptions.ComputeError) as error:
        for path in paths:
            path.unlink(missing_ok=True)
        raise StoreError(f"Could not write to {folder}: {error}. Free some space.") from error
    return paths


def import_command(folder: Path) -> str:
    """What loads a `neo4j-admin` export into a stopped server's new database."""
    files = [("nodes", "manifest"), ("nodes", "concepts"), ("relationships", "facts")]
    return shlex.join(
        "neo4j-admin database import full neo4j".split()
        + [f"--{option}={folder / name}.csv" for option, name in files]
        + ["--array-delimiter=U+001F", "--multiline-fields=true"]
    )


def _source_tables(sources: Mapping[Source, pl.DataFrame], form: str) -> dict[str, pl.DataFrame]:
    tables: dict[str, pl.DataFrame] = {}
    for source, facts in sources.items():
        stem = re.sub(r"[^\w -]", "_", source.name)
        while f"{stem}.{form}".casefold() in map(str.casefold, tables):
            stem += "_"
        table = facts.select(
            *FACT_SCHEMA, pl.lit(source.name).alias("source"), pl.lit(source.kind.value).alias(KIND)
        )
        if form == "tsv":
            table = table.with_columns(pl.col(pl.String).str.replace(f"^({FORMULA})", "'$1"))
        tables[f"{stem}.{form}"] = table
    return tables


def _import_tables(sources: Mapping[Source, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """The Neo4j store just as loading these sources would leave it."""
    from kgstore.neo4j.state import committed

    loads = {source.name: number for number, source in enumerate(sources, 1)}
    concepts = (
        pl.concat(concepts_of(f).with_columns(load=loads[s.name]) for s, f in sources.items())
        .group_by("key")
        .agg(
            pl.col("name").min(),
            *(
                pl.col(column).cast(pl.String).str.join(ID_SEPARATOR).alias(f"{column}s:{kind}[]")
                for column, kind in {"load": "long", "name": "string", "degree": "long"}.items()
            ),
        )
        .sort("key")
        .rename({"key": "whypath_key:ID"})
        .with_columns(pl.lit("Concept").alias(":LABEL"))
    )
    facts = pl.concat(relationships(s, f, loads[s.name]) for s, f in sources.items()).rename(
        {"head_key": ":START_ID", "tail_key": ":END_ID", "type": ":TYPE"}
        | {name: f"{name}:{kind}" for name, kind in IMPORT_TYPES.items()}
    )
    state = committed(Manifest(tuple(sources), len(concepts)), loads)
    node = {":ID(Manifest)": "0", "id:long": 0, "beat:long": 0, "counter:long": len(loads), **state}
    manifest = pl.DataFrame([node | {":LABEL": "WhypathManifest"}])
    return {"manifest.csv": manifest, "concepts.csv": concepts, "facts.csv": facts}
