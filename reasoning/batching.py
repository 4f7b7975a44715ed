"""The batching layer: the only place where evidence becomes tensors."""

from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from kgstore.paths import Numbers, Subgraph
from reasoning.devices import upload
from reasoning.graph.links import Links, describe_links
from reasoning.graph.wording import Wording, describe_wording
from reasoning.names import NameEmbedder
from retrieval.evidence import Evidence
from retrieval.pruning import all_stated, any_extracted

READ_HOPS = 3  # The reader has a place for this many steps. Longer paths count as links.
# Loose links with an extracted fact are CITED. They form a graph of their own, so that loading a
# text does not change what the other links contribute.
GENERAL, CITED, STATED = range(3)


class Walks(Protocol):
    """One question's paths, over its own numbering of concepts and facts."""

    @property
    def concepts(self) -> Sized: ...
    @property
    def ends(self) -> Numbers: ...
    @property
    def path_concepts(self) -> Numbers: ...
    @property
    def path_facts(self) -> Numbers: ...
    @property
    def forward(self) -> NDArray[np.bool_]: ...


@dataclass(frozen=True)
class Example:
    """One question's evidence as arrays. Its paths are split between the two scorers."""

    choices: int
    path_choices: NDArray[np.int32]  # [paths], in the evidence's order
    routes: NDArray[np.int8]  # [paths]: GENERAL, CITED or STATED
    links: list[Links]  # the GENERAL paths, and then the CITED ones, where there are any
    wording: Wording | None


@dataclass(frozen=True)
class LinkBatch:
    """Several questions' `Links` as one graph. Names are rows of `Batch.names`."""

    paths: Tensor  # where these paths stand among the batch's
    questions: Tensor
    concepts: Tensor
    concept_questions: Tensor
    concept_values: Tensor
    relations: Tensor  # the distinct ones
    fact_relations: Tensor  # positions in `relations`
    fact_values: Tensor
    ends: Tensor
    by_length: list[tuple[Tensor, Tensor]]  # concepts [length + 1, paths], steps [length, paths]
    path_values: Tensor
    statements: Tensor
    trust: Tensor
    groups: Tensor


@dataclass(frozen=True)
class WordingBatch:
    """Several questions' `Wording`, padded along the tokens, relations and concepts."""

    paths: Tensor
    lengths: Tensor  # [questions]
    tokens: Tensor  # [questions, tokens]
    pairs: Tensor
    token_marks: Tensor  # [questions, tokens, 3]
    relations: Tensor  # [questions, relations]
    relation_words: Tensor  # [questions, relations * RELATION_WORDS]
    relation_marks: Tensor  # [questions, relations, RELATION_WORDS, 3]
    concepts: Tensor  # [questions, concepts]
    path_questions: Tensor
    anchors: Tensor
    steps: Tensor
    priors: Tensor
    signs: Tensor
    groups: Tensor


@dataclass(frozen=True)
class Batch:
    names: Tensor  # [distinct names, width]; row 0 is the padding
    shape: tuple[int, int]  # questions, most choices
    path_cells: Tensor  # [paths]: each one's place in the flattened `shape`
    links: LinkBatch | None
    wording: WordingBatch | None


def to_example(evidence: Evidence) -> Example:
    """A path is stated if it starts at a specific concept and uses no general knowledge."""
    subgraph, choices = evidence.subgraph, evidence.path_choices
    specific = np.array([concept.specific for concept in subgraph.concepts], dtype=bool)
    stated = all_stated(subgraph) & specific[subgraph.path_concepts[:, 0]]
    stated &= (subgraph.path_facts >= 0).sum(axis=1) <= READ_HOPS
    cited = any_extracted(subgraph)
    routes = np.select([stated, cited], [STATED, CITED], GENERAL).astype(np.int8)

    def part(route: int) -> tuple[Evidence, Subgraph, Numbers]:
        taken = routes == route
        return evidence, subgraph if taken.all() else subgraph.keeping(taken), choices[taken]

    links = [describe_links(*part(route)) for route in (GENERAL, CITED) if route in routes]
    wording = describe_wording(*part(STATED)) if stated.any() else None
    return Example(len(evidence.choice_groundings), choices, routes, links, wording)


def collate(examples: Sequence[Example], embed: NameEmbedder) -> Batch:
    """Join examples into tensors on the embedder's device. Each name is embedded once."""
    collator = Collator(embed.device)
    width = max(example.choices for example in examples)
    cells = [number * width + example.path_choices for number, example in enumerate(examples)]
    routes = np.concatenate([example.routes for example in examples])
    order = np.lexsort([routes, np.concatenate(cells) // width])
    linked, stated = order[routes[order] != STATED], np.flatnonzero(routes == STATED)
    links = [part for example in examples for part in example.links]
    wordings = [example.wording for example in examples if example.wording]
    link_batch = collator.links(links, linked) if links else None
    wording_batch = collator.wording(wordings, stated) if wordings else None
    names = embed(list(collator.rows))
    return Batch(names, (len(examples), width), collator.joined(cells), link_batch, wording_batch)


class Collator:
    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.rows = {"": 0}

    def links(self, parts: Sequence[Links], paths: NDArray[np.intp]) -> LinkBatch:
        concept_counts = [len(part.concepts) for part in parts]
        order, by_length = self.walks(parts)
        groups = shifted([part.groups for part in parts], [len(part.groups) for part in parts])
        relations, fact_relations = np.unique(
            self.named(name for part in parts for name in part.relations), return_inverse=True
        )
        return LinkBatch(
            paths=self.tensor(paths[order]),
            questions=self.tensor(self.named(part.question for part in parts)),
            concepts=self.tensor(self.named(name for part in parts for name in part.concepts)),
            concept_questions=self.tensor(np.repeat(np.arange(len(parts)), concept_counts)),
            concept_values=self.joined([part.concept_values for part in parts]),
            relations=self.tensor(relations),
            fact_relations=self.tensor(fact_relations),
            fact_values=self.joined([part.fact_values for part in parts]),
            ends=self.tensor(shifted([part.ends for part in parts], concept_counts)),
            by_length=by_length,
            path_values=self.tensor(np.concatenate([part.path_values for part in parts])[order]),
            statements=self.tensor(self.named(s for part in parts for s in part.statements)[order]),
            trust=self.tensor(np.concatenate([part.trust for part in parts])[order]),
            groups=self.tensor(groups[order]),
        )

    def walks(self, parts: Sequence[Walks]) -> tuple[NDArray[np.intp], list[tuple[Tensor, Tensor]]]:
        """The paths' order by length, and the concepts and steps of those of each length."""
        fact_counts = [len(part.ends) for part in parts]
        concepts = shifted([p.path_concepts for p in parts], [len(p.concepts) for p in parts])
        facts = shifted([part.path_facts for part in parts], fact_counts)
        # A step is a row of CompGCN's `z`, flattened: the facts forward, and then backward.
        steps = facts + sum(fact_counts) * ~np.concatenate([part.forward for part in parts])
        lengths = np.concatenate([(part.path_facts >= 0).sum(axis=1) for part in parts])
        return np.argsort(lengths, kind="stable"), [
            (self.tensor(concepts[lengths == n, : n + 1].T), self.tensor(steps[lengths == n, :n].T))
            for n in np.unique(lengths)
        ]

    def wording(self, parts: Sequence[Wording], paths: NDArray[np.intp]) -> WordingBatch:
        path_counts = [len(part.groups) for part in parts]
        return WordingBatch(
            paths=self.tensor(paths),
            lengths=self.tensor(np.array([len(part.tokens) for part in parts])),
            tokens=self.padded([self.named(part.tokens) for part in parts]),
            pairs=self.padded([self.named(part.pairs) for part in parts]),
            token_marks=self.padded([part.token_marks for part in parts]),
            relations=self.padded([self.named(part.relations) for part in parts]),
            relation_words=self.padded([self.named(part.relation_words) for part in parts]),
            relation_marks=self.padded([part.relation_marks for part in parts]),
            concepts=self.padded([self.named(part.concepts) for part in parts]),
            path_questions=self.tensor(np.repeat(np.arange(len(parts)), path_counts)),
            anchors=self.joined([part.anchors for part in parts]),
            steps=self.joined([part.steps for part in parts]),
            priors=self.joined([part.priors for part in parts]),
            signs=self.joined([part.signs for part in parts]),
            groups=self.tensor(shifted([part.groups for part in parts], path_counts)),
        )

    def named(self, names: Iterable[str]) -> NDArray[np.int64]:
        rows = self.rows
        return np.array([rows.setdefault(name, len(rows)) for name in names], dtype=np.int64)

    def joined(self, arrays: Sequence[NDArray[Any]]) -> Tensor:
        return self.tensor(np.concatenate(arrays))

    def padded(self, arrays: Sequence[NDArray[Any]]) -> Tensor:
        table = np.zeros((len(arrays), max(map(len, arrays)), *arrays[0].shape[1:]), np.int64)
        for row, array in zip(table, arrays, strict=True):
            row[: len(array)] = array
        return self.tensor(table)

    def tensor(self, array: NDArray[Any]) -> Tensor:
        dtype = np.float32 if array.dtype.kind == "f" else np.int64
        return upload(torch.from_numpy(np.ascontiguousarray(array, dtype)), self.device)


def shifted(arrays: Sequence[NDArray[Any]], counts: Sequence[int]) -> NDArray[np.int64]:
    """Join arrays of positions, moving each past the `counts` of those before it."""
    starts = np.cumsum(counts) - counts
    return np.concatenate([array + start for array, start in zip(arrays, starts, strict=True)])
