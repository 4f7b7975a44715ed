"""The steps of a path search that all stores share: pairing before it, and selecting after it.

A store's own part is to find each group's best paths, as rows of `[cost, concepts…, facts…]`
padded with -1. Its numbers must sort as concept keys and fact order do.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from kgstore.facts import Concept, Fact
from kgstore.paths import Numbers, PathBudget, PathQuery, Subgraph


@dataclass(frozen=True)
class Pairs:
    """Every source of a query with each of its other targets. Queries are numbered throughout."""

    keys: list[str]
    sources: Numbers  # positions in `keys`
    targets: Numbers
    queries: Numbers
    quotas: Numbers
    limits: Numbers  # [queries]


@dataclass(frozen=True)
class Candidates:
    rows: Numbers  # [paths, 2 hops + 2]
    queries: Numbers  # [paths]
    ranks: Numbers  # [paths]: the place in its group, from 0


def pair_up(requests: Sequence[Sequence[PathQuery]], budget: PathBudget) -> Pairs:
    keys: dict[str, int] = {}
    rows: list[int] = []
    queries = [query for request in requests for query in request]
    for number, query in enumerate(queries):
        sources = {keys.setdefault(key, len(keys)) for key in query.sources}
        targets = {keys.setdefault(key, len(keys)) for key in query.targets}
        quota = budget.quota(query) if sources else 0
        rows += [n for s in sources for t in targets if s != t for n in (s, t, number, quota)]
    starts, ends, numbers, quotas = np.array(rows, dtype=np.int32).reshape(-1, 4).T
    limits = np.array(list(map(budget.limit, queries)), np.int32)
    return Pairs(list(keys), starts, ends, numbers, quotas, limits)


def select(candidates: Candidates, limits: Numbers) -> Candidates:
    """The paths that each query keeps, sorted by query and then in path order."""
    # Big-endian bytes sort as the numbers do, and one sort of them beats one for each column.
    table = (np.column_stack([candidates.queries, candidates.rows]) + 1).astype(">u4")
    order = np.argsort(table.view(f"S{4 * table.shape[1]}").ravel())
    queries, ranks = candidates.queries[order], candidates.ranks[order]
    by_turn = np.argsort(queries.astype(np.int64) << 32 | ranks, kind="stable")
    place = np.arange(len(order)) - np.searchsorted(queries, queries)
    kept = order[np.sort(by_turn[place < limits[queries]])]
    return Candidates(candidates.rows[kept], candidates.queries[kept], candidates.ranks[kept])


def subgraphs(
    selected: Candidates,
    requests: Sequence[Sequence[PathQuery]],
    read_concepts: Callable[[Numbers], list[Concept]],
    read_facts: Callable[[Numbers], list[Fact]],
    ends: Numbers,
) -> list[Subgraph]:
    """Split selected paths by request. `ends` holds the head and tail of every numbered fact."""
    hops = selected.rows.shape[1] // 2 - 1
    all_concepts, concept_rows = _distinct(selected.rows[:, 1 : hops + 2])
    all_facts, fact_rows = _distinct(selected.rows[:, hops + 2 :])
    concept_of, fact_of = read_concepts(all_concepts).__getitem__, read_facts(all_facts).__getitem__
    ends = np.searchsorted(all_concepts, ends[all_facts]).astype(np.int32)
    first_query = np.cumsum([0, *map(len, requests)], dtype=np.int32)
    bounds = np.searchsorted(selected.queries, first_query)
    found = []
    for number in range(len(requests)):
        part = slice(bounds[number], bounds[number + 1])
        queries, costs = selected.queries[part] - first_query[number], selected.rows[part, 0]
        paths = concept_rows[part], fact_rows[part]
        found.append(Subgraph.of(queries, costs, *paths, concept_of, fact_of, ends))
    return found


def _distinct(numbers: Numbers) -> tuple[Numbers, Numbers]:
    """The distinct numbers less the padding, and `numbers` as places among them."""
    distinct, places = np.unique(np.append(numbers, np.int32(-1)), return_inverse=True)
    return distinct[1:], (places[:-1] - 1).astype(np.int32).reshape(numbers.shape)
