"""Dropping the candidate paths that would add nothing to a question's evidence."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kgstore.facts import Kind
from kgstore.paths import PathBudget, Subgraph
from retrieval.grounding import Grounding

PARALLEL_PATHS = 4  # that join the same two concepts by the same relations


def pruned(
    subgraph: Subgraph, question: Grounding, choices: Sequence[Grounding], budget: PathBudget
) -> Subgraph:
    kept = ~_detours(subgraph, question, choices)
    if any(concept.specific for concept in question.concepts):
        kept &= ~_surplus(subgraph, budget)
    return subgraph if kept.all() else subgraph.keeping(kept)


def all_stated(subgraph: Subgraph) -> NDArray[np.bool_]:
    """[paths]: whether a path uses no general knowledge, but only facts that the user brought."""
    own = np.array([*(fact.kind in (Kind.USER, Kind.EXTRACTED) for fact in subgraph.facts), True])
    return np.asarray(own[subgraph.path_facts].all(axis=1))


def any_extracted(subgraph: Subgraph) -> NDArray[np.bool_]:
    """[paths]: whether a path uses a fact from a sentence."""
    extracted = np.array([*(fact.kind is Kind.EXTRACTED for fact in subgraph.facts), False])
    return np.asarray(extracted[subgraph.path_facts].any(axis=1))


def _detours(
    subgraph: Subgraph, question: Grounding, choices: Sequence[Grounding]
) -> NDArray[np.bool_]:
    """Paths that go through a variant of their own end, such as door, bank, banking."""
    numbers = {c.key: n for n, c in enumerate(subgraph.concepts) if not c.specific}
    # For each concept, with a last place for the padding: its span, and the choices it stands for.
    spans = np.full(len(subgraph.concepts) + 1, -1)
    targets = np.zeros((len(choices), len(spans)), dtype=bool)
    for mention in question.mentions:
        if mention.concept.key in numbers:
            spans[numbers[mention.concept.key]] = mention.start * len(question.words) + mention.stop
    for choice, grounding in enumerate(choices):
        targets[choice, [numbers[c.key] for c in grounding.concepts if c.key in numbers]] = True
    inner = np.where(subgraph.path_facts[:, 1:] >= 0, subgraph.path_concepts[:, 1:-1], -1)
    same_span = (spans[inner] == spans[subgraph.path_concepts[:, :1]]) & (spans[inner] >= 0)
    return np.asarray((same_span | targets[subgraph.queries[:, None] // 2, inner]).any(axis=1))


def _surplus(subgraph: Subgraph, budget: PathBudget) -> NDArray[np.bool_]:
    """What the wide search from specific concepts finds beyond new chains of stated facts."""
    queries, stated = subgraph.queries, all_stated(subgraph)
    lengths = (subgraph.path_facts >= 0).sum(axis=1)
    ends = subgraph.path_concepts[:, 0], subgraph.path_concepts[np.arange(len(queries)), lengths]
    numbers: dict[str, int] = {}
    relations = np.array(
        [*(numbers.setdefault(f.relation, len(numbers)) for f in subgraph.facts), -1]
    )
    turns = _earlier_alike(queries, *ends, *relations[subgraph.path_facts].T, *subgraph.forward.T)
    # The other paths share the plain budget, by the turns that `PathBudget` describes.
    by_turn = np.argsort(_earlier_alike(queries, stated, *ends, lengths), kind="stable")
    places = np.empty_like(turns)
    places[by_turn] = _earlier_alike(queries[by_turn], stated[by_turn])
    surplus = np.where(stated, turns >= PARALLEL_PATHS, places >= budget.paths)
    return np.asarray(surplus & (queries % 2 == 0))


def _earlier_alike(*columns: NDArray[np.integer | np.bool_]) -> NDArray[np.intp]:
    """For each row, how many rows before it are equal to it."""
    order = np.lexsort(columns)
    rows, positions = np.column_stack(columns)[order], np.arange(len(order))
    firsts = np.where((rows != np.roll(rows, 1, axis=0)).any(axis=1), positions, 0)
    counts = np.empty_like(positions)
    counts[order] = positions - np.maximum.accumulate(firsts)
    return counts
