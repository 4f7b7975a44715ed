"""What the link scorer sees of one question's paths, as arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kgstore.embedded.graph import IndexedGraph
from kgstore.facts import Kind
from kgstore.paths import Numbers, Subgraph
from kgstore.store import Graph
from reasoning.names import relation_phrase
from retrieval.evidence import Evidence
from retrieval.grounding import Mention

Values = NDArray[np.float32]

CONCEPT_VALUES = 9
FACT_VALUES = 2 + len(Kind) - 1
PATH_VALUES = 8
ENCYCLOPEDIA_TRUST = 0.1  # Its search finds some sentence for every choice, right or wrong.
_KIND_NUMBERS = {kind: number for number, kind in enumerate(Kind)}


@dataclass(frozen=True)
class Links:
    question: str
    concepts: list[str]
    concept_values: Values
    relations: list[str]  # one a fact
    fact_values: Values
    ends: Numbers
    path_concepts: Numbers
    path_facts: Numbers
    forward: NDArray[np.bool_]
    path_values: Values
    statements: list[str]  # [paths]: a path of one fact in words, and else nothing
    trust: Values  # [paths]: what their contributions are multiplied by
    groups: Numbers  # [paths]: counts the distinct (mention, choice) from 0


def anchors(evidence: Evidence, subgraph: Subgraph) -> dict[int, Mention]:
    """The first mention of each of the subgraph's concepts that the question mentions."""
    first = {mention.concept.key: mention for mention in reversed(evidence.grounding.mentions)}
    return {n: first[c.key] for n, c in enumerate(subgraph.concepts) if c.key in first}


def numbered(*columns: NDArray[np.integer]) -> Numbers:
    """Count the distinct rows of small, non-negative columns from 0."""
    keys = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        keys = keys * (int(column.max(initial=0)) + 1) + column
    return np.unique(keys, return_inverse=True)[1].astype(np.int32)


def describe_links(evidence: Evidence, subgraph: Subgraph, choices: Numbers) -> Links:
    """Describe some of the evidence's paths, which reach `choices`."""
    concepts, words = subgraph.concepts, len(evidence.grounding.words)
    values = np.zeros((len(concepts), CONCEPT_VALUES), dtype=np.float32)
    values[:, 0] = np.log([concept.degree for concept in concepts]) / 3 - 1
    spans = np.zeros(len(concepts), dtype=np.int64)
    for number, mention in anchors(evidence, subgraph).items():
        spans[number] = mention.start * words + mention.stop
        size = min(mention.stop - mention.start, 3) - 1
        nearness_to_end = 2 / (1 + words - mention.stop)
        values[number, 1:7] = (
            1,
            size,
            mention.exact,
            mention.nested,
            mention.start / words,
            nearness_to_end,
        )
    numbers = {concept.key: number for number, concept in enumerate(concepts)}
    fit = np.zeros((len(evidence.choice_groundings), len(concepts), 2), dtype=np.float32)
    for choice, grounding in enumerate(evidence.choice_groundings):
        for mention in grounding.mentions:
            if mention.concept.key in numbers:
                fit[choice, numbers[mention.concept.key]] = mention.coverage, mention.exact
    values[:, 7:] = fit.max(axis=0)

    relations = [relation_phrase(fact.relation) for fact in subgraph.facts]
    weights = np.log(np.clip([fact.weight for fact in subgraph.facts], 0.1, 10))
    # ConceptNet is the plain case, so a kind that training never saw is read as ConceptNet is.
    kinds = np.eye(len(Kind))[[_KIND_NUMBERS[fact.kind] for fact in subgraph.facts], 1:]

    lengths, forward = (subgraph.path_facts >= 0).sum(axis=1), subgraph.forward
    starts, last = (
        subgraph.path_concepts[:, 0],
        subgraph.path_concepts[np.arange(len(lengths)), lengths],
    )
    groups = numbered(spans[starts], choices)
    first_relations = np.unique(relations, return_inverse=True)[1][subgraph.path_facts[:, 0]]
    direct = lengths == 1

    def rivals(alike: Numbers) -> Values:
        """The share of the choices that paths like this one reach in one step."""
        reached = np.zeros((len(alike), len(fit)), dtype=np.float32)
        reached[alike[direct], choices[direct]] = 1
        shares: Values = reached.mean(axis=1)[alike]
        return shares

    path_values = [
        *fit[choices, last].T,
        subgraph.costs / 20 - 1,
        2 * rivals(numbered(spans[starts])),
        2 * rivals(numbered(spans[starts], first_relations, forward[:, 0].astype(np.int32))),
        np.log(np.bincount(groups)[groups]),
        np.log1p(np.bincount(groups, direct)[groups]),
        np.log1p(np.bincount(choices, direct)[choices]),
    ]
    doubted = np.array([*(fact.source in evidence.encyclopedias for fact in subgraph.facts), False])
    trust = np.where(doubted[subgraph.path_facts].any(axis=1), ENCYCLOPEDIA_TRUST, 1)
    return Links(
        question=evidence.question.text,
        concepts=[concept.name for concept in concepts],
        concept_values=values,
        relations=relations,
        fact_values=np.column_stack([weights, weights == 0, kinds]).astype(np.float32),
        ends=subgraph.ends,
        path_concepts=subgraph.path_concepts,
        path_facts=subgraph.path_facts,
        forward=forward,
        path_values=np.column_stack(path_values).astype(np.float32),
        statements=[
            _statement(*subgraph.facts[n][:3]) if alone else ""
            for n, alone in zip(subgraph.path_facts[:, 0].tolist(), direct.tolist(), strict=True)
        ],
        trust=trust.astype(np.float32),
        groups=groups,
    )


def likely_statements(graph: Graph, limit: int) -> list[str]:
    """The `statements` of the facts between the best-connected general concepts.

    A server's graph gives none, because all its facts would have to be downloaded.
    """
    if not isinstance(graph, IndexedGraph):
        return []
    concepts, facts = graph.concepts(), graph.adjacency()
    degrees = concepts["degree"].to_numpy() * ~concepts["specific"].to_numpy()
    heads = np.repeat(np.arange(len(concepts)), np.diff(facts.starts))
    reach = np.minimum(degrees[heads], degrees[facts.tails]).astype(np.int64)
    best = np.argsort(-reach, kind="stable")[: min(limit, np.count_nonzero(reach))]
    relations = [facts.relations[number] for number in facts.fact_relations[best].tolist()]
    names = concepts["name"]
    return list(map(_statement, names[heads[best]], relations, names[facts.tails[best]]))


def _statement(head: str, relation: str, tail: str) -> str:
    return f"{head} {relation_phrase(relation)} {tail}"
