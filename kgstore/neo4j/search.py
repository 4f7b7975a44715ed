"""Path search by Cypher queries, with the same result as the compiled kernel.

Asking a server for all paths of three facts and sorting them walks through every hub nearby. So
the search goes in rounds, from both ends of each pair. A round takes only the first steps within a
band of costs, cheapest band first, and a pair is finished once no step that is left could lead to
a path that its query would keep. A hub is a dear step, so it is seldom reached.
"""

import math
from bisect import insort
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

from kgstore.costs import MIN_FACT_COST
from kgstore.neo4j import queries
from kgstore.neo4j.connection import Run

FIRST_EFFORT = 300  # how many facts a pair may have the server walk in its first round
GROWTH = 4
MIN_INNER_COST = 3  # of a concept that two facts hold
NO_BOUND = 1 << 30


class StoredFact(NamedTuple):
    """A fact as a server returns it. These sort in fact order."""

    head_key: str
    tail_key: str
    relation: str
    source: str
    row: int
    properties: Mapping[str, Any]

    @classmethod
    def of(cls, head_key: str, tail_key: str, fact: Mapping[str, Any]) -> "StoredFact":
        return cls(head_key, tail_key, fact["relation"], fact["source"], fact["row"], fact)


class Walk(NamedTuple):
    """A path. These sort in path order."""

    cost: int
    keys: list[str]
    facts: list[StoredFact]


@dataclass
class Group:
    """One query's best paths so far, of one source, target and length."""

    query: int
    source: str
    target: str
    length: int
    quota: int
    walks: list[Walk] = field(default_factory=list)
    bound: int = NO_BOUND  # no dearer path can be kept

    def cost_at(self, rank: int) -> int:
        return self.walks[rank].cost if rank < len(self.walks) else NO_BOUND

    def add(self, walk: Walk) -> None:
        if walk not in self.walks:  # It may be found from both ends.
            insort(self.walks, walk)
            del self.walks[self.quota :]


@dataclass
class End:
    """A concept that paths start or end at, and how far the search has gone from it."""

    bands: list[tuple[int, int]]  # its steps' costs, rising, and how many facts lie beyond them
    done: int = 0  # bands that were walked
    planned: int = 0  # bands that will have been walked after this round

    @property
    def next_cost(self) -> float:
        return self.bands[self.planned][0] if self.planned < len(self.bands) else math.inf

    @property
    def next_effort(self) -> float:
        return self.bands[self.planned][1] if self.planned < len(self.bands) else math.inf

    def cost_within(self, bands: int) -> int:
        return self.bands[bands - 1][0] if bands else 0


def search(read: Run, groups: Sequence[Group], hops: int, limits: Sequence[int]) -> None:
    """Fill the groups, which come by query, with at least those paths that their queries keep."""
    keys = sorted({key for group in groups for key in (group.source, group.target)})
    bands: dict[str, list[tuple[int, int]]] = {key: [] for key in keys}
    for key, cost, effort in sorted(read(queries.STEP_COSTS, keys=keys)):
        bands[key].append((cost, effort))
    groups = [group for group in groups if bands[group.source] and bands[group.target]]
    for length in range(1, hops + 1):
        ends, effort = {key: End(bands[key]) for key in keys}, FIRST_EFFORT
        while wanted := [g for g in groups if g.length == length and _unfinished(g, ends)]:
            for group in wanted:
                _plan(group, ends, effort)
            for number, cost, route, facts in read(queries.paths(length), **_round(wanted, ends)):
                wanted[number].add(Walk(cost, route, [StoredFact.of(*fact) for fact in facts]))
            _tighten(groups, limits)
            effort *= GROWTH


def _tighten(groups: Sequence[Group], limits: Sequence[int]) -> None:
    """Lower each group's bound to what its query could still keep, as `PathBudget` has it."""
    for query, members in groupby(groups, lambda group: group.query):
        rivals, room, cutoff = list(members), limits[query], NO_BOUND
        for turn in range(rivals[0].quota):
            costs = sorted(group.walks[turn].cost for group in rivals if len(group.walks) > turn)
            if len(costs) >= room:
                cutoff = costs[room - 1]
                break
            room -= len(costs)
        for group in rivals:
            earlier = group.cost_at(turn - 1) if turn else 0
            group.bound = min(group.cost_at(turn), max(earlier, cutoff))


def _unfinished(group: Group, ends: Mapping[str, End]) -> list[End]:
    """The ends whose next band could still give the group a path."""
    source, target = ends[group.source], ends[group.target]
    if group.length <= 2:
        return [end for end in (source, target) if end.next_cost < math.inf]
    if group.length == 3:  # Such a path is found from either end.
        least = source.next_cost + MIN_FACT_COST + target.next_cost
        return [source, target] if least <= group.bound else []
    allowed = group.bound - 2 * MIN_FACT_COST - MIN_INNER_COST
    sides = (source, target), (target, source)
    return [end for end, other in sides if end.next_cost + other.bands[0][0] <= allowed]


def _plan(group: Group, ends: Mapping[str, End], effort: float) -> None:
    """Add bands to this round, the lighter first, until the group is finished or has had its share.

    Short paths walk nothing beyond their first steps, so they take all bands at once.
    """
    both = ends[group.source], ends[group.target]
    while choices := _unfinished(group, ends):
        end = min(choices, key=lambda end: end.next_effort)
        planned = sum(facts for e in both for _, facts in e.bands[e.done : e.planned])
        if group.length > 2 and planned and planned + end.next_effort > effort:
            return
        end.planned += 1


def _round(groups: Sequence[Group], ends: Mapping[str, End]) -> dict[str, Any]:
    """The parameters of `queries.paths` for the planned round, which then counts as done."""
    one_sided = groups[0].length == 3
    pairs: dict[str, dict[str, list[dict[str, Any]]]] = {}
    for number, group in enumerate(groups):
        for flipped in (False, True) if one_sided else (False,):
            near, far = (group.target, group.source) if flipped else (group.source, group.target)
            if not one_sided or ends[near].planned > ends[near].done:
                pairs.setdefault(near, {}).setdefault(far, []).append(
                    {
                        "number": number,
                        "quota": group.quota,
                        "bound": group.bound,
                        "flipped": flipped,
                    }
                )

    def part(key: str) -> dict[str, Any]:
        end = ends[key]
        low = end.cost_within(end.done) if one_sided else 0
        return {"key": key, "low": low, "high": end.cost_within(end.planned)}

    fars = sorted({far for wanted in pairs.values() for far in wanted})
    parameters = {"nears": list(map(part, pairs)), "fars": list(map(part, fars)), "pairs": pairs}
    for end in ends.values():
        end.done = end.planned
    return parameters
