"""What a path search is asked, and what it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgstore.errors import InputError
from kgstore.facts import Concept, Fact

MAX_HOPS = 4
MAX_PATHS = 1000

Numbers = NDArray[np.int32]


class PathQuery(NamedTuple):
    """Paths from any source to any target, both given as concept keys."""

    sources: Sequence[str]
    targets: Sequence[str]
    width: int = 1  # It gets this many times the budget's paths.


@dataclass(frozen=True)
class PathBudget:
    """How many simple paths a query gets, and which.

    Paths are ordered by cost, then by their concepts' keys, then by their facts. Those of one
    source, target and length form a group, which offers its first `quota`. The query takes every
    group's first path, then every group's second, and so on, until it has `paths`.
    """

    hops: int = 3
    paths: int = 32

    def __post_init__(self) -> None:
        if not (1 <= self.hops <= MAX_HOPS and 1 <= self.paths <= MAX_PATHS):
            raise InputError(f"Ask for 1 to {MAX_PATHS} paths, of 1 to {MAX_HOPS} facts.")

    def limit(self, query: PathQuery) -> int:
        return min(self.paths * query.width, MAX_PATHS)

    def quota(self, query: PathQuery) -> int:
        """A group's share: the limit, divided among the pairs of a source and another target."""
        sources, targets = set(query.sources), set(query.targets)
        pairs = len(sources) * len(targets) - len(sources & targets)
        return max(2, self.limit(query) // max(pairs, 1))


class Path(NamedTuple):
    """A chain of facts. Fact `i` joins concepts `i` and `i + 1`, head first if `forward[i]`."""

    concepts: tuple[Concept, ...]
    facts: tuple[Fact, ...]
    forward: tuple[bool, ...]
    cost: int

    def as_json(self) -> dict[str, Any]:
        return {
            "concepts": [concept.name for concept in self.concepts],
            "facts": [fact.as_json() for fact in self.facts],
        }


@dataclass(frozen=True)
class Subgraph:
    """Paths as arrays, with just the concepts and facts that they use.

    Concepts are sorted by key. Facts are in fact order: by head key, tail key, relation, source,
    and then as their source stores them. Paths are sorted by query, then as `PathBudget` says.
    """

    concepts: list[Concept]
    facts: list[Fact]
    ends: Numbers  # [facts, 2]: the head and the tail, as positions in `concepts`
    queries: Numbers  # [paths]: which of the request's queries found the path
    costs: Numbers  # [paths]
    path_concepts: Numbers  # [paths, hops + 1], padded with -1
    path_facts: Numbers  # [paths, hops], padded with -1

    @classmethod
    def of(
        cls,
        queries: Numbers,
        costs: Numbers,
        path_concepts: Numbers,
        path_facts: Numbers,
        concept_of: Callable[[int], Concept],
        fact_of: Callable[[int], Fact],
        ends: Numbers,
    ) -> "Subgraph":
        """Paths that a larger graph numbers, with their concepts and facts numbered afresh."""
        concepts, concept_places = _renumbering(path_concepts)
        facts, fact_places = _renumbering(path_facts)
        return cls(
            concepts=list(map(concept_of, concepts.tolist())),
            facts=list(map(fact_of, facts.tolist())),
            ends=concept_places.take(ends.take(facts, axis=0)),
            queries=queries,
            costs=costs.copy(),
            path_concepts=concept_places.take(path_concepts),
            path_facts=fact_places.take(path_facts),
        )

    @property
    def forward(self) -> NDArray[np.bool_]:
        """[paths, hops]: whether a step goes from its fact's head to its tail."""
        heads = self.ends[self.path_facts, 0]
        return np.asarray((heads == self.path_concepts[:, :-1]) & (self.path_facts >= 0))

    def keeping(self, wanted: NDArray[np.bool_]) -> "Subgraph":
        """The subgraph of the wanted paths alone."""
        path_concepts, path_facts = self.path_concepts[wanted], self.path_facts[wanted]
        return Subgraph.of(
            self.queries[wanted],
            self.costs[wanted],
            path_concepts,
            path_facts,
            self.concepts.__getitem__,
            self.facts.__getitem__,
            self.ends,
        )

    def paths(self) -> list[Path]:
        concepts, facts = objects(self.concepts), objects(self.facts)
        lengths = (self.path_facts >= 0).sum(axis=1)
        columns = concepts[self.path_concepts], facts[self.path_facts], self.forward, self.costs
        rows = zip(lengths.tolist(), *(column.tolist() for column in columns), strict=True)
        return [
            Path(tuple(passed[: n + 1]), tuple(steps[:n]), tuple(forward[:n]), cost)
            for n, passed, steps, forward, cost in rows
        ]


def objects(items: Sequence[object]) -> NDArray[np.object_]:
    """Any items as an array, which numbers can then index all at once."""
    return np.fromiter(items, object, len(items))


def _renumbering(numbers: Numbers) -> tuple[NDArray[np.intp], Numbers]:
    """The distinct numbers in order, and a table of their places, which keeps the padding."""
    present = np.zeros(numbers.max(initial=0) + 2, dtype=bool)
    present[numbers] = True
    [distinct] = present[:-1].nonzero()
    places = np.empty(len(present), dtype=np.int32)
    places[distinct], places[-1] = np.arange(len(distinct)), -1
    return distinct, places
