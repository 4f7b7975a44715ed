"""The `paper` preset's part of the batching layer: a subgraph for each choice."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from kgstore.facts import Kind
from kgstore.paths import Numbers, Subgraph
from reasoning.batching import Collator, shifted
from reasoning.graph.links import numbered
from reasoning.paper.configuration import Configuration
from reasoning.paper.embeddings import Codes, Embeddings, concept_codes, relation_codes
from retrieval.evidence import Evidence
from retrieval.question import Question


@dataclass(frozen=True)
class Example:
    """The paths that are scored. Each choice has its own copies of their concepts and facts."""

    question: Question
    scored: NDArray[np.bool_]  # [the evidence's paths]
    choices: Numbers  # [paths]
    pairs: Numbers  # [paths]: counts the distinct (first concept, last concept) from 0
    concepts: Codes
    relations: Codes  # one a fact
    ends: Numbers
    path_concepts: Numbers
    path_facts: Numbers
    forward: NDArray[np.bool_]


@dataclass(frozen=True)
class Batch:
    """Several examples as one graph, with the paths in order of length."""

    concepts: Tensor  # [concepts, WIDTH]
    relations: Tensor  # [facts]: rows of the relation table
    ends: Tensor
    by_length: list[tuple[Tensor, Tensor]]  # concepts [length + 1, paths], steps [length, paths]
    paths: Tensor  # where each path stands among the examples'
    choices: Tensor  # [paths]: counts through all the questions' distinct choices
    pairs: Tensor


def to_example(evidence: Evidence, configuration: Configuration) -> Example:
    subgraph, scored = evidence.subgraph, _cheapest(evidence, configuration)
    choices, width = evidence.path_choices[scored], len(subgraph.concepts)
    count = len(subgraph.facts)
    copies = np.arange(len(evidence.choice_groundings), dtype=np.int32)[:, None, None]

    def copied(numbers: Numbers, size: int) -> Numbers:
        return np.where(numbers[scored] < 0, -1, numbers[scored] + size * choices[:, None])

    apart = Subgraph.of(
        choices,
        subgraph.costs[scored],
        copied(subgraph.path_concepts, width),
        copied(subgraph.path_facts, count),
        lambda number: subgraph.concepts[number % width],
        lambda number: subgraph.facts[number % count],
        (subgraph.ends + width * copies).reshape(-1, 2),
    )
    lasts = apart.path_concepts[np.arange(len(choices)), (apart.path_facts >= 0).sum(axis=1)]
    return Example(
        question=evidence.question,
        scored=scored,
        choices=choices,
        pairs=numbered(apart.path_concepts[:, 0], lasts),
        concepts=concept_codes(concept.key for concept in apart.concepts),
        relations=relation_codes(fact.relation for fact in apart.facts),
        ends=apart.ends,
        path_concepts=apart.path_concepts,
        path_facts=apart.path_facts,
        forward=apart.forward,
    )


def collate(examples: Sequence[Example], tables: Embeddings, device: torch.device) -> Batch:
    collator = Collator(device)
    order, by_length = collator.walks(examples)
    concepts = tables.concepts.rows(np.concatenate([e.concepts for e in examples]))
    relations = tables.relations.rows(np.concatenate([e.relations for e in examples]))
    choice_counts = [len(e.question.distinct_choices) for e in examples]
    pairs = shifted([e.pairs for e in examples], [len(e.pairs) for e in examples])
    return Batch(
        concepts=torch.from_numpy(tables.concepts.vectors[concepts]).to(device, torch.float32),
        relations=collator.tensor(relations),
        ends=collator.tensor(
            shifted([e.ends for e in examples], [len(e.concepts) for e in examples])
        ),
        by_length=by_length,
        paths=collator.tensor(order),
        choices=collator.tensor(shifted([e.choices for e in examples], choice_counts)[order]),
        pairs=collator.tensor(pairs[order]),
    )


def _cheapest(evidence: Evidence, configuration: Configuration) -> NDArray[np.bool_]:
    """Which of the evidence's paths are each choice's cheapest allowed ones."""
    subgraph = evidence.subgraph
    order = np.lexsort((subgraph.costs, evidence.path_choices))
    if not configuration.wikipedia:
        extracted = np.array([*(fact.kind == Kind.EXTRACTED for fact in subgraph.facts), False])
        order = order[~extracted[subgraph.path_facts[order]].any(axis=1)]
    choices = evidence.path_choices[order]
    ranks = np.arange(len(order)) - choices.searchsorted(choices)
    scored = np.zeros(len(subgraph.costs), dtype=bool)
    scored[order[ranks < configuration.scored_paths]] = True
    return scored
