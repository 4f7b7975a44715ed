"""Questions to evidence, over one version of the knowledge."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice, repeat
from typing import TYPE_CHECKING, TypeVar

from kgstore.paths import PathBudget, PathQuery, Subgraph
from kgstore.store import Graph
from retrieval.evidence import ENCYCLOPEDIC, Evidence
from retrieval.garbage import collection_put_off
from retrieval.grounding import Grounding, ground, ground_choice
from retrieval.lexicon import Lexicon
from retrieval.pruning import pruned
from retrieval.question import Question

if TYPE_CHECKING:
    from retrieval.text_facts import TextFactFinder, TextFacts

Item = TypeVar("Item")

CHUNK = 64  # questions to one search
CHOICES = 1 << 14  # whose grounding is remembered, since questions share their choices
WIDEST = 16  # times the budget, for a search from one or two specific concepts
BRIDGES = 6  # stored paths that may carry on a choice's extracted facts, from either side


class Retriever:
    def __init__(
        self,
        graph: Graph,
        lexicon: Lexicon,
        budget: PathBudget,
        texts: TextFactFinder | None = None,
    ) -> None:
        self.graph, self.lexicon, self.budget = graph, lexicon, budget
        self.version = graph.version
        self._texts = texts
        self._ground_choice = lru_cache(CHOICES)(partial(ground_choice, lexicon=lexicon))

    def retrieve(self, questions: Sequence[Question]) -> list[Evidence]:
        """Each question's evidence, which does not depend on the others."""
        facts = self._texts.find(questions) if self._texts else []
        with collection_put_off():
            return self._evidence(questions, facts)

    def stream(self, questions: Iterable[Question]) -> Iterator[Evidence]:
        """The same in level memory, for any number of questions."""
        for chunk in chunked(questions, CHUNK):
            yield from self.retrieve(chunk)

    def _evidence(
        self, questions: Sequence[Question], facts: Sequence[TextFacts]
    ) -> list[Evidence]:
        lexicons = [own.lexicon for own in facts] or [self.lexicon] * len(questions)
        groundings = [ground(q.text, own) for q, own in zip(questions, lexicons, strict=True)]
        choices = [
            tuple(
                ground_choice(choice, own) if facts else self._ground_choice(choice)
                for choice in question.distinct_choices
            )
            for question, own in zip(questions, lexicons, strict=True)
        ]
        if facts:
            found = self._with_text(facts, groundings, choices)
        else:
            found = self.graph.paths(list(map(path_queries, groundings, choices)), self.budget)
        large = frozenset(s.name for s in self.graph.sources if s.sentences >= ENCYCLOPEDIC)
        subgraphs = map(pruned, found, groundings, choices, repeat(self.budget))
        return [
            Evidence(question, grounding, own, subgraph, subgraph.queries // 2, self.version, large)
            for question, grounding, own, subgraph in zip(
                questions, groundings, choices, subgraphs, strict=True
            )
        ]

    def _with_text(
        self,
        facts: Sequence[TextFacts],
        groundings: Sequence[Grounding],
        choices: Sequence[Sequence[Grounding]],
    ) -> list[Subgraph]:
        """The stored paths, and beside them those that use extracted facts."""
        from retrieval.text_paths import TextPaths

        parts = list(zip(facts, groundings, choices, strict=True))
        requests = [path_queries(question, own, found.new_keys) for found, question, own in parts]
        stored = self.graph.paths(requests, self.budget)
        extracted = [TextPaths(*part, self.budget) for part in parts]
        bridges: Sequence[Subgraph | None] = [None] * len(parts)
        if self.budget.hops > 1:
            budget = PathBudget(self.budget.hops - 1, BRIDGES)
            bridges = self.graph.paths([paths.bridges() for paths in extracted], budget)
        return list(map(TextPaths.added_to, extracted, stored, bridges))


def path_queries(
    question: Grounding, choices: Sequence[Grounding], absent: Container[str] = ()
) -> list[PathQuery]:
    """Two queries for each choice: from the specific concepts, and from the general ones.

    With one budget for both, paths from common words could crowd out the user's own facts. The
    first is wider, since the chain that a question spells out need not be among the cheapest. Keys
    that are `absent` from the graph take no share.
    """
    concepts = [concept for concept in question.concepts if concept.key not in absent]
    specific, general = ([c.key for c in concepts if c.specific == kind] for kind in (True, False))
    starts = (specific, max(1, 2 * WIDEST // max(2, len(specific)))), (general, 1)
    targets = [[c.key for c in choice.concepts if c.key not in absent] for choice in choices]
    return [PathQuery(start, end, width) for end in targets for start, width in starts]


def chunked(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    rest = iter(items)
    while chunk := list(islice(rest, size)):
        yield chunk
