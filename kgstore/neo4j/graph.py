"""Reading one version of the Neo4j store."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from kgstore.adjacency import Adjacency
from kgstore.candidates import Candidates, pair_up, select, subgraphs
from kgstore.embedded.graph import IndexedGraph
from kgstore.errors import StoreError
from kgstore.facts import ID_SEPARATOR, Concept, Fact, Kind, fold
from kgstore.manifest import Source, version_of
from kgstore.neo4j import queries, transfer
from kgstore.neo4j.connection import Connection, Rows
from kgstore.neo4j.search import Group, StoredFact, search
from kgstore.neo4j.state import State
from kgstore.paths import PathBudget, PathQuery, Subgraph
from kgstore.progress import log

SNAPSHOT_FROM = 32  # requests in one search
CONCEPT_SCHEMA = pl.Schema(
    {"key": pl.String, "name": pl.String, "degree": pl.UInt32, "specific": pl.Boolean}
)


class ServerGraph:
    """A `Graph` over some loads. Should one be deleted, it says so, and never answers from part."""

    def __init__(
        self, connection: Connection, loads: Mapping[int, Source], cache: Path, search: str
    ) -> None:
        self.sources = tuple(loads.values())
        self.version = version_of(self.sources)
        self._connection, self._loads, self._cache, self._search = connection, loads, cache, search

    def concepts(self) -> pl.DataFrame:
        concepts = self._concepts(self._read(queries.ALL_CONCEPTS))
        self._check()
        return pl.DataFrame(concepts, CONCEPT_SCHEMA, orient="row")

    def find(self, name: str) -> list[Concept]:
        key = fold(name)
        near = self._concepts(self._read(queries.CONCEPTS_BETWEEN, low=key, high=f"{key} "))
        self._check()
        return [concept for concept in near if concept.key.partition(ID_SEPARATOR)[0] == key]

    def neighbors(self, key: str) -> list[Fact]:
        stored = sorted(StoredFact.of(*fact) for [fact] in self._read(queries.NEIGHBORS, key=key))
        self._check()
        return sorted(map(self._fact, stored), key=lambda fact: -fact.weight)

    def paths(self, requests: Sequence[Sequence[PathQuery]], budget: PathBudget) -> list[Subgraph]:
        if self._search == "auto" and len(requests) >= SNAPSHOT_FROM:
            self._search = "snapshot"
        if self._search == "snapshot":
            return self._snapshot.paths(requests, budget)
        return [self._live_paths(request, budget) for request in requests]

    def adjacency(self) -> Adjacency:
        return self._snapshot.adjacency()

    def facts(self, source: Source) -> pl.DataFrame:
        """A source's table, as `tidy_facts` made it."""
        [load] = [number for number, other in self._loads.items() if other == source]
        try:
            return transfer.download(self._connection, source, load)
        finally:
            self._check()

    @cached_property
    def _snapshot(self) -> IndexedGraph:
        """A local copy. Its folder is named by the version, so it can never be out of date."""

        def facts(source: Source) -> pl.DataFrame:
            log.info(
                "Copying %r from the server, once, to search many questions fast.", source.name
            )
            return self.facts(source)

        return IndexedGraph.cached(self._cache, self.sources, facts)

    def _live_paths(self, request: Sequence[PathQuery], budget: PathBudget) -> Subgraph:
        pairs = pair_up([request], budget)
        columns = pairs.sources, pairs.targets, pairs.queries, pairs.quotas
        groups = [
            Group(query, pairs.keys[source], pairs.keys[target], length, quota)
            for source, target, query, quota in zip(*(c.tolist() for c in columns), strict=True)
            for length in range(1, budget.hops + 1)
        ]
        search(self._read, groups, budget.hops, pairs.limits.tolist())
        found = [(g.query, rank, walk) for g in groups for rank, walk in enumerate(g.walks)]
        keys = sorted({key for _, _, walk in found for key in walk.keys})
        concepts = self._concepts(self._read(queries.CONCEPTS, keys=keys))
        self._check()

        stored = {fact[:5]: fact for _, _, walk in found for fact in walk.facts}
        facts = sorted(stored.values())
        concept_number = {key: number for number, key in enumerate(keys)}
        fact_number = {fact[:5]: number for number, fact in enumerate(facts)}
        rows = np.full((len(found), 2 * budget.hops + 2), -1, dtype=np.int32)
        for row, (_, _, walk) in zip(rows, found, strict=True):
            row[: len(walk.keys) + 1] = [walk.cost, *map(concept_number.__getitem__, walk.keys)]
            row[budget.hops + 2 :][: len(walk.facts)] = [fact_number[f[:5]] for f in walk.facts]
        places = np.array([path[:2] for path in found], dtype=np.int32).reshape(-1, 2)
        ends = [(concept_number[fact.head_key], concept_number[fact.tail_key]) for fact in facts]
        return subgraphs(
            select(Candidates(rows, *places.T), pairs.limits),
            [request],
            lambda numbers: [concepts[number] for number in numbers],
            lambda numbers: [self._fact(facts[number]) for number in numbers],
            np.array(ends, dtype=np.int32).reshape(-1, 2),
        )[0]

    def _read(self, query: str, /, **parameters: Any) -> Rows:
        return self._connection.read(query, loads=list(self._loads), **parameters)

    def _check(self) -> None:
        """Loads leave the manifest before they are deleted, so what was read before is whole."""
        if not set(self._loads) <= set(State.read(self._connection).loads.values()):
            raise StoreError(
                f"A source in {self._connection.location} was replaced or unloaded while it was "
                "being read. Run the command again."
            )

    def _concepts(self, rows: Iterable[list[Any]]) -> list[Concept]:
        concepts = []
        for key, *by_load in rows:
            if held := [part for part in zip(*by_load, strict=True) if part[0] in self._loads]:
                loads, names, degrees = zip(*held, strict=True)
                kinds = {self._loads[load].kind for load in loads}
                specific = Kind.USER in kinds or kinds == {Kind.EXTRACTED}
                concepts.append(Concept(key, min(names), sum(degrees), specific))
        return sorted(concepts)

    def _fact(self, stored: StoredFact) -> Fact:
        fact = stored.properties
        source = self._loads[fact["whypath_load"]]
        cited = [fact.get(name) for name in ("sentence", "title", "url")]
        stated = fact["head"], fact["relation"], fact["tail"]
        return Fact(*stated, source.name, source.kind, fact["weight"], *cited)
