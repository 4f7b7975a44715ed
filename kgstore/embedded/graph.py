"""Reading one version of the embedded store."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from itertools import repeat
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kgstore.adjacency import Adjacency
from kgstore.cache import cached
from kgstore.candidates import Candidates, pair_up, select, subgraphs
from kgstore.embedded.index import LAYOUT, Index, build_index
from kgstore.facts import ID_SEPARATOR, Concept, Fact, fold
from kgstore.manifest import Source, version_of
from kgstore.paths import Numbers, PathBudget, PathQuery, Subgraph

REMEMBERED = 1 << 14  # concepts, since the well-connected ones are in most subgraphs


class IndexedGraph:
    """A `Graph` over an index, on disk or in memory. It is safe to share between threads."""

    def __init__(self, sources: Sequence[Source], index: Index) -> None:
        self.sources = tuple(sources)
        self.version = version_of(sources)
        self.index = index
        for array in (index.offsets, index.steps, index.concept_costs):
            array.setflags(write=False)  # As if mapped, so that the kernel is compiled only once.
        self._number = lru_cache(REMEMBERED)(partial(_number, index.concepts["key"]))
        self._concept = lru_cache(REMEMBERED)(partial(_concept, index.concepts))

    @classmethod
    def cached(
        cls, cache: Path, sources: Sequence[Source], facts: Callable[[Source], pl.DataFrame]
    ) -> "IndexedGraph":
        """The graph whose index is under `cache`. `facts` is asked only if that must be built."""
        folder = cache / version_of(sources) / f"index-{LAYOUT}"
        parts = cached(folder, lambda: vars(build_index([(s, facts(s)) for s in sources])))
        return cls(sources, Index(**parts))

    def concepts(self) -> pl.DataFrame:
        return self.index.concepts

    def find(self, name: str) -> list[Concept]:
        key = fold(name)
        # Keys with ids sort straight after the bare name, and before any longer name.
        start, stop = self.index.concepts["key"].search_sorted(pl.Series([key, f"{key} "]))
        near = self._concepts(np.arange(start, stop, dtype=np.int32))
        return [concept for concept in near if concept.key.partition(ID_SEPARATOR)[0] == key]

    def neighbors(self, key: str) -> list[Fact]:
        number = self._number(key)
        if number < 0:
            return []
        offsets = self.index.offsets
        facts = self._facts(np.sort(self.index.steps[offsets[number] : offsets[number + 1], 1]))
        return sorted(facts, key=lambda fact: -fact.weight)

    def paths(self, requests: Sequence[Sequence[PathQuery]], budget: PathBudget) -> list[Subgraph]:
        selected = self.search(requests, budget)
        return subgraphs(selected, requests, self._concepts, self._facts, self.index.ends)

    def adjacency(self) -> Adjacency:
        index = self.index
        relations = index.labels["relation"]
        numbers = (relations.rank("dense") - 1).to_numpy().astype(np.int32)
        return Adjacency(
            relations=relations.unique().sort().to_list(),
            starts=np.searchsorted(index.ends[:, 0], np.arange(len(index.concepts) + 1)),
            tails=np.ascontiguousarray(index.ends[:, 1]),
            fact_relations=numbers[index.fact_labels],
            weights=index.weights,
        )

    def search(self, requests: Sequence[Sequence[PathQuery]], budget: PathBudget) -> Candidates:
        """The paths as the index numbers them."""
        from kgstore.embedded.kernel import search  # Numba is slow to import.

        pairs = pair_up(requests, budget)
        numbers = np.array(list(map(self._number, pairs.keys)), dtype=np.int32)
        sources, targets = numbers[pairs.sources], numbers[pairs.targets]
        known = (sources >= 0) & (targets >= 0)
        columns = (column[known] for column in (sources, targets, pairs.queries, pairs.quotas))
        sources, targets, queries, quotas = columns
        return select(
            search(self.index, sources, targets, queries, quotas, budget.hops), pairs.limits
        )

    def _concepts(self, numbers: Numbers) -> list[Concept]:
        return list(map(self._concept, numbers.tolist()))

    def _facts(self, numbers: Numbers) -> list[Fact]:
        index = self.index
        names = [concept.name for concept in self._concepts(index.ends[numbers].ravel())]
        relations, sources, kinds = self._labels[:, index.fact_labels[numbers]].tolist()
        weights, uncited = index.weights[numbers].tolist(), [repeat(None)] * 3
        columns = names[::2], relations, names[1::2], sources, kinds, weights, *uncited
        # This is `Fact._make` without a call of Python code for each.
        facts = list(map(tuple.__new__, repeat(Fact), zip(*columns, strict=False)))
        if len(detailed := self._detailed):
            places = np.minimum(np.searchsorted(detailed, numbers), len(detailed) - 1)
            hits = np.flatnonzero(detailed[places] == numbers)
            rows = index.details[places[hits]].iter_rows()
            for hit, (_, head, tail, *citation) in zip(hits.tolist(), rows, strict=True):
                _, relation, _, source, kind, weight, *_ = facts[hit]
                facts[hit] = Fact(head, relation, tail, source, kind, weight, *citation)
        return facts

    @cached_property
    def _labels(self) -> NDArray[np.object_]:
        """[3, labels]: the relation, the source's name and its kind."""
        labels = [(name, self.sources[source]) for name, source in self.index.labels.iter_rows()]
        rows = [(relation, source.name, source.kind) for relation, source in labels]
        return np.array(rows, dtype=object).reshape(-1, 3).T

    @cached_property
    def _detailed(self) -> Numbers:
        return self.index.details["fact"].to_numpy().astype(np.int32)


def _number(keys: pl.Series, key: str) -> int:
    """A concept's number, or -1 for an unknown key."""
    # Indexing is direct, where a series' methods go through Polars' engine and its threads.
    place = bisect_left(keys, key)
    return place if place < len(keys) and keys[place] == key else -1


def _concept(concepts: pl.DataFrame, number: int) -> Concept:
    return Concept._make(concepts.row(number))
