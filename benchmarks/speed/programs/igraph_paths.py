"""Seconds for one question's path search, and for igraph's enumeration and a sort of the same."""

import gc
import time
from collections import Counter, defaultdict
from itertools import pairwise, product
from pathlib import Path

import igraph
import numpy as np

from benchmarks.speed.programs import run
from kgstore.costs import fact_costs
from kgstore.paths import PathQuery
from reasoning.question_files import read_questions
from retrieval.grounding import ground, ground_choice
from retrieval.knowledge import KnowledgeBase
from retrieval.retriever import path_queries


class Baseline:
    """igraph lists every simple path. NumPy costs and sorts them, and only the best are expanded
    into their parallel facts. Building its tables is not timed."""

    def __init__(self, index, budget):
        self.budget, self.tolls = budget, index.concept_costs
        self.numbers = {key: number for number, key in enumerate(index.concepts["key"])}
        self.between = defaultdict(list)
        costs = fact_costs(index.weights).tolist()
        for fact, (head, tail) in enumerate(index.ends.tolist()):
            self.between[min(head, tail), max(head, tail)].append((costs[fact], fact))
        links = sorted(self.between)
        self.graph = igraph.Graph(len(self.numbers), links)
        self.links = np.array([low * len(self.numbers) + high for low, high in links])
        self.cheapest = np.array([min(self.between[link])[0] for link in links])

    def search(self, request):
        sources = {self.numbers[key] for query in request for key in query.sources}
        targets = sorted({self.numbers[key] for query in request for key in query.targets})
        groups = defaultdict(list)
        for source in sources:  # One enumeration from each source serves all the choices.
            walks = self.graph.get_all_simple_paths(source, targets, maxlen=self.budget.hops)
            for walk in walks:
                groups[source, walk[-1], len(walk)].append(walk)
        return [self._select(query, groups) for query in request]

    def _select(self, query: PathQuery, groups):
        sources, targets = ({self.numbers[key] for key in keys} for keys in query[:2])
        quota = self.budget.quota(query)
        ranked = []
        for group in product(sources, targets, range(2, self.budget.hops + 2)):
            if group in groups:
                ranked += enumerate(self._best(np.array(groups[group]), quota))
        return sorted(path for _, path in sorted(ranked)[: self.budget.limit(query)])

    def _best(self, walks, quota):
        low, high = np.minimum(walks[:, :-1], walks[:, 1:]), np.maximum(walks[:, :-1], walks[:, 1:])
        tolls = self.tolls[walks[:, 1:-1]].sum(axis=1)
        costs = self.cheapest[np.searchsorted(self.links, low * len(self.numbers) + high)].sum(
            axis=1
        )
        paths = []
        for row in np.lexsort((*walks.T[::-1], costs + tolls))[:quota]:
            walk = walks[row].tolist()
            for facts in product(*(self.between[min(step), max(step)] for step in pairwise(walk))):
                cost = int(tolls[row]) + sum(price for price, _ in facts)
                paths.append((cost, walk, [fact for _, fact in facts]))
        return sorted(paths)[:quota]


def as_lists(found, queries, hops):
    paths = [[] for _ in range(queries)]
    for query, (cost, *row) in zip(found.queries.tolist(), found.rows.tolist(), strict=True):
        concepts, facts = (
            [n for n in part if n >= 0] for part in (row[: hops + 1], row[hops + 1 :])
        )
        paths[query].append((cost, concepts, facts))
    return paths


def main(home, file):
    retriever = KnowledgeBase(home).retriever()
    graph, lexicon, budget = retriever.graph, retriever.lexicon, retriever.budget
    requests = [
        path_queries(
            ground(q.text, lexicon), [ground_choice(c, lexicon) for c in q.distinct_choices]
        )
        for q in read_questions(Path(file))
    ]
    graph.search([[PathQuery(["guitar"], ["music"])]], budget)  # Loads the compiled kernel.
    baseline = Baseline(graph.index, budget)
    gc.freeze()  # Neither side should pay for searching those tables for garbage.

    seconds = Counter()
    for request in requests:
        started = time.perf_counter()
        ours = graph.search([request], budget)
        middle = time.perf_counter()
        theirs = baseline.search(request)
        seconds.update(ours=middle - started, igraph=time.perf_counter() - middle)
        assert as_lists(ours, len(request), budget.hops) == theirs, "The paths differ."
    return {side: total / len(requests) for side, total in seconds.items()}


run(main)
