"""Users' Cypher on the embedded store: a Ladybug file, built from the facts on first use."""

import re
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ladybug
import polars as pl

from kgstore.cache import cached_file
from kgstore.cypher import Table, properties_of, reading_statement, tokens_of, too_slow
from kgstore.errors import InputError, StoreError
from kgstore.manifest import Source, version_of
from kgstore.progress import log, progress
from kgstore.schema import OTHER_TYPE, STATED, concepts_of, quoted, relation_types

LAYOUT = 1  # Raise it when the tables change.
PATH_KINDS = ("TRAIL", "ACYCLIC", "SHORTEST", "WSHORTEST", "ALL")
MEMORY_BYTES = 2 << 30
MAX_FILE_BYTES = 1 << 36  # Ladybug reserves this much address space.


class EmbeddedConsole:
    def __init__(
        self, cache: Path, sources: Sequence[Source], facts: Callable[[Source], pl.DataFrame]
    ) -> None:
        def build(path: Path) -> None:
            if sum(source.facts for source in sources) > 100_000:
                log.info("Preparing the graph for Cypher. This is done once after each load.")
            tables = (facts(source).with_columns(source=pl.lit(source.name)) for source in sources)
            try:
                _build(path, pl.concat(tables))
            except RuntimeError as error:
                raise StoreError(
                    f"Could not prepare {cache} for Cypher: {error}. Free some space."
                ) from error

        folder = cache / version_of(sources) / f"ladybug-{ladybug.__version__}-{LAYOUT}"
        self._database = _opened(cached_file(folder, "graph.lbug", build), read_only=True)

    def run(self, query: str, parameters: Mapping[str, Any], limit: int, seconds: float) -> Table:
        query = _with_trails(reading_statement(query, parameters))
        with ladybug.Connection(self._database) as connection:
            connection.set_query_timeout(max(1, round(1000 * seconds)))
            try:
                result = connection.execute(query, dict(parameters))
            except (RuntimeError, TypeError, ValueError) as error:  # Also an unfit parameter.
                if "Interrupted" in str(error):
                    raise too_slow(seconds) from None
                raise InputError(f"The query was rejected: {error}") from error
            assert isinstance(result, ladybug.QueryResult)  # There was one statement.
            with result:
                rows = [_plain(row) for row in result.get_n(limit)]
                return Table(
                    list(map(_heading, result.get_column_names())), rows, result.has_next()
                )


def _with_trails(query: str) -> str:
    """Make `-[*1..3]-` take no fact twice, as in Neo4j. Ladybug ignores its own setting for it."""
    tokens = tokens_of(query)
    # One character for each token, with `n` for a name and `k` for a stated kind of path.
    shape = "".join(
        "k" if t[0].upper() in PATH_KINDS else "n" if re.match(r"[^\W\d]|`", t[0]) else t[0][0]
        for t in tokens
    )
    for pattern in reversed(list(re.finditer(r"-\[[nk:|]*\*(?!k)", shape))):
        place = tokens[pattern.end() - 1].end()
        query = f"{query[:place]} TRAIL {query[place:]}"
    return query


def _opened(path: Path, read_only: bool) -> ladybug.Database:
    return ladybug.Database(
        path, read_only=read_only, buffer_pool_size=MEMORY_BYTES, max_db_size=MAX_FILE_BYTES
    )


def _build(path: Path, facts: pl.DataFrame) -> None:
    # Ladybug's table names ignore case, so `HasSubevent` and `HasSubEvent` share a table.
    spellings: dict[str, str] = {}
    types = {
        relation: spellings.setdefault(name.lower(), name)
        for relation, name in relation_types(facts["relation"]).items()
    }
    properties = ", ".join(
        f"{name} {'DOUBLE' if kind == pl.Float64 else 'STRING'}" for name, kind in STATED.items()
    )
    edges = facts.select(
        "head_key",
        "tail_key",
        *STATED,
        "source",
        type=pl.col("relation").replace_strict(types, return_dtype=pl.String),
    )
    tables = edges.partition_by("type", include_key=False, as_dict=True)
    with (
        TemporaryDirectory(prefix="whypath-") as folder,
        _opened(path, read_only=False) as database,
        ladybug.Connection(database) as connection,
        progress("Preparing Cypher", len(facts), "fact") as bar,
    ):

        def copy(name: str, table: pl.DataFrame) -> None:
            if len(table):
                table.write_parquet(file := Path(folder, "rows.parquet"))
                literal = file.as_posix().replace("'", "\\'")  # COPY takes no parameter.
                connection.execute(f"COPY {quoted(name)} FROM '{literal}'")

        connection.execute("BEGIN TRANSACTION")  # Else each COPY rewrites every table's metadata.
        connection.execute(
            "CREATE NODE TABLE Concept (whypath_key STRING PRIMARY KEY, name STRING)"
        )
        copy("Concept", concepts_of(facts).drop("degree"))
        for (name,), table in (tables or {(OTHER_TYPE,): edges}).items():
            columns = f"FROM Concept TO Concept, {properties}, source STRING"
            connection.execute(f"CREATE REL TABLE {quoted(name)} ({columns})")
            copy(name, table)
            bar.update(len(table))
        connection.execute("COMMIT")


def _heading(name: str) -> str:
    """Ladybug heads an unnamed column with its own rewriting, which may list every table."""
    name = re.sub(r"LABEL\((\w+)\._ID,\[.*?\]\)", r"label(\1)", name)
    return name.replace("COUNT_STAR()", "count(*)")


def _plain(value: Any) -> Any:
    if isinstance(value, dict) and "_NODES" in value:
        nodes, facts = value["_NODES"], value["_RELS"]
        if len(nodes) <= len(facts):  # A variable-length relationship, which lacks its two ends.
            return _plain(facts)
        return _plain([nodes[0], *(p for step in zip(facts, nodes[1:], strict=True) for p in step)])
    if isinstance(value, dict):
        if "_LABEL" in value:
            value = properties_of({k: v for k, v in value.items() if not k.startswith("_")})
        return {str(name): _plain(part) for name, part in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, Decimal):  # Sums of integers come as these.
        return int(value) if value == int(value) and abs(value) < 1 << 63 else float(value)
    return value if isinstance(value, str | int | float | None) else str(value)
