"""The `Reasoner`: the one route from questions to answers."""

import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from cachetools import LRUCache

from kgstore.errors import InputError
from kgstore.facts import Fact
from kgstore.manifest import Selection
from kgstore.paths import PathBudget
from reasoning.answer import Answer, Scored, Settings
from reasoning.description import model_folder
from reasoning.devices import choose_device
from reasoning.model import Scores
from reasoning.presets import Scorer, load_model
from retrieval.evidence import Evidence
from retrieval.knowledge import KnowledgeBase
from retrieval.question import Question
from retrieval.retriever import CHUNK, Retriever, chunked

Item = TypeVar("Item")
Result = TypeVar("Result")
Content = tuple[str, tuple[str, ...]]

CACHED_QUESTIONS = 4 * CHUNK


class Reasoner:
    """Answers questions from one version of the knowledge. Threads may share it.

    >>> Reasoner().ask("Where do you keep milk cold?", ["refrigerator", "oven"]).answer
    'refrigerator'
    """

    def __init__(
        self,
        knowledge: KnowledgeBase | Path | str | None = None,
        model: Scorer | Path | str | None = None,
        *,
        sources: Collection[str] = (),
        exclude_sources: Collection[str] = (),
        budget: PathBudget | None = None,
        device: str = "auto",
        negation_eta: float | None = None,
    ) -> None:
        """`knowledge` may be a home folder, and `model` a folder that `whypath train` wrote.

        `negation_eta` replaces the model's own, for negative questions that are given no `eta`.
        """
        _check_eta(negation_eta)
        self.knowledge = (
            knowledge if isinstance(knowledge, KnowledgeBase) else KnowledgeBase(knowledge)
        )
        self.selection = Selection(sources, exclude_sources)
        # Read first, so that a load which ends in between is noticed by `latest`.
        self._loaded = self.knowledge.store.manifest().sources
        self.retriever: Retriever = self.knowledge.retriever(self.selection, budget)
        if model is None or isinstance(model, Path | str):
            model = load_model(model_folder(model), choose_device(device))
        self.model = model
        self.negation_eta = model.negation_eta if negation_eta is None else negation_eta
        self._provenance: dict[str, Any] = {
            "model": model.description.hash,
            "sources": [source.name for source in self.retriever.graph.sources],
            **vars(self.retriever.budget),
        }
        # The model, the knowledge and the budget are fixed, so the wording is the whole key.
        self._cache: LRUCache[Content, Scored] = LRUCache(CACHED_QUESTIONS)
        self._cache_lock = threading.Lock()

    def ask(
        self,
        question: str,
        choices: Sequence[str],
        eta: float | None = None,
        require_evidence: bool = False,
    ) -> Answer:
        """Answer one question.

        `eta` shifts the weight from the text alone (0) to the graph alone (1). With
        `require_evidence`, an answer that no relevant path supports is withheld.
        """
        [answer] = self.answer([Question.of(question, choices)], eta, require_evidence)
        return answer

    def ask_many(
        self,
        questions: Iterable[tuple[str, Sequence[str]]],
        eta: float | None = None,
        require_evidence: bool = False,
    ) -> list[Answer]:
        """Answer pairs of a question and its choices, as `ask` would, but in shared batches."""
        checked = []
        for number, pair in enumerate(questions, 1):
            try:
                text, choices = pair
                checked.append(Question.of(text, choices, f"q{number}"))
            except InputError as error:
                raise InputError(f"Question {number}: {error}") from error
            except (AttributeError, TypeError, ValueError) as error:
                remedy = 'Give a pair such as ("Which is colder?", ["ice", "tea"]).'
                raise InputError(f"Question {number} is not text and choices. {remedy}") from error
        return list(self.answer(checked, eta, require_evidence))

    def latest(self) -> "Reasoner":
        """This reasoner, or, after a load or an unload, one like it over the new knowledge."""
        if self.knowledge.store.manifest().sources == self._loaded:
            return self
        return self.excluding(())

    def excluding(self, sources: Collection[str]) -> "Reasoner":
        """A reasoner that shares this one's model, and reads today's knowledge less `sources`."""
        return Reasoner(
            self.knowledge,
            self.model,
            sources=self.selection.only,
            exclude_sources=(*self.selection.excluded, *sources),
            budget=self.retriever.budget,
            negation_eta=self.negation_eta,
        )

    def preparations(self) -> list[Callable[[], object]]:
        """Short tasks that speed up later questions, for a process with time to spare."""
        cache = self.knowledge.home / "cache" / self.retriever.version
        return self.model.preparations(self.retriever.graph, cache if self._loaded else None)

    def answer(
        self,
        questions: Iterable[Question],
        eta: float | None = None,
        require_evidence: bool = False,
    ) -> Iterator[Answer]:
        """Answer any number of questions, in order and in level memory."""
        _check_eta(eta)
        settings = Settings(eta, require_evidence)
        return (self.settle(scored, settings) for scored in self.score(questions))

    def score(self, questions: Iterable[Question]) -> Iterator[Scored]:
        """The model's output for each question. The next chunk is retrieved while it runs."""
        for chunk, known, evidence, examples in _prefetched(
            self._gather, chunked(questions, CHUNK)
        ):
            if evidence:
                texts = self.model.text_scores([item.question for item in evidence])
                for scored in map(Scored, evidence, texts, self.model.contributions(examples)):
                    known[_content(scored.evidence.question)] = scored
                with self._cache_lock:
                    self._cache.update(known)
            for question in chunk:
                scored = known[_content(question)]
                yield replace(scored, evidence=replace(scored.evidence, question=question))

    def settle(self, scored: Scored, settings: Settings) -> Answer:
        if settings.eta is None and scored.evidence.question.negative:
            settings = replace(settings, eta=self.negation_eta)
        return scored.answer(settings, self._provenance)

    def rescore(self, evidence: Sequence[Evidence], text_scores: Sequence[Scores]) -> list[Scored]:
        """Score other evidence for questions whose text scores are known."""
        examples = list(map(self.model.example, evidence))
        contributions = self.model.contributions(examples) if examples else []
        return list(map(Scored, evidence, text_scores, contributions))

    def switch_off(self, scored: Scored, is_off: Callable[[Fact], bool]) -> Scored:
        """Score a question again without some facts. No paths are sought in place of theirs."""
        evidence = scored.evidence
        if not (removed := set(filter(is_off, evidence.subgraph.facts))):
            return scored
        [again] = self.rescore([without_facts(evidence, removed)], [scored.text_scores])
        return replace(again, cut_off=frozenset(evidence.path_choices.tolist()))

    def _gather(
        self, chunk: list[Question]
    ) -> tuple[list[Question], dict[Content, Scored], list[Evidence], list[Any]]:
        wanted = {_content(question): question for question in chunk}
        with self._cache_lock:
            known = {key: self._cache[key] for key in wanted if key in self._cache}
        new = [question for key, question in wanted.items() if key not in known]
        evidence = self.retriever.retrieve(new) if new else []
        return chunk, known, evidence, list(map(self.model.example, evidence))


def without_facts(evidence: Evidence, removed: Collection[Fact]) -> Evidence:
    """The evidence less every path that uses one of these facts."""
    gone = np.array([*(fact in removed for fact in evidence.subgraph.facts), False])
    kept = np.logical_not(gone[evidence.subgraph.path_facts].any(axis=1))
    return replace(
        evidence, subgraph=evidence.subgraph.keeping(kept), path_choices=evidence.path_choices[kept]
    )


def _check_eta(eta: float | None) -> None:
    if eta is not None and not 0 <= eta <= 1:
        raise InputError(f"eta must be between 0 and 1, not {eta}.")


def _content(question: Question) -> Content:
    return question.text, question.distinct_choices


def _prefetched(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map`, working one item ahead in another thread. A lone item needs none."""
    rest = iter(items)
    for first in islice(rest, 1):
        ready = work(first)
        with ThreadPoolExecutor(1) as pool:
            for item in rest:
                pending = pool.submit(work, item)
                yield ready
                ready = pending.result()
        yield ready
