"""An answer, with the paths that decided it."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgstore.paths import Path
from retrieval.evidence import Evidence
from retrieval.grounding import Grounding

DecidedBy = Literal["graph", "text", "both"]
# Why a choice has no path.
NoPath = Literal[
    "not in the graph", "question not in the graph", "out of reach", "not relevant", "switched off"
]

SUPPORT = 0.5  # The lead in graph score, over some rival, from which the graph supports an answer.
NAMED_SUPPORT = 1.25  # The same for paths from a specific concept, which weigh more.


class ScoredPath(NamedTuple):
    path: Path
    contribution: float  # signed: a path may count against its choice

    def as_json(self) -> dict[str, Any]:
        return {"contribution": self.contribution, **self.path.as_json()}


@dataclass(frozen=True)
class Choice:
    label: str
    text: str
    probability: float
    text_score: float
    graph_score: float  # the sum of the paths' contributions
    paths: list[ScoredPath]  # from the largest contribution down
    grounding: Grounding
    no_path: NoPath | None

    def as_json(self) -> dict[str, Any]:
        return {
            "label": self.label,
            "text": self.text,
            "probability": self.probability,
            "text_score": self.text_score,
            "graph_score": self.graph_score,
            "concepts": [concept.name for concept in self.grounding.concepts],
            "no_path": self.no_path,
            "paths": [path.as_json() for path in self.paths],
        }


@dataclass(frozen=True)
class Settings:
    eta: float | None = None
    require_evidence: bool = False

    @property
    def weights(self) -> tuple[float, float]:
        """Of the text and of the graph. From the balance at 0.5, eta fades one of them out."""
        eta = 0.5 if self.eta is None else self.eta
        return min(1.0, 2 * (1 - eta)), min(1.0, 2 * eta)


@dataclass(frozen=True)
class Answer:
    evidence: Evidence
    choices: list[Choice]  # in input order
    best: Choice
    decided_by: DecidedBy
    supported: bool  # whether relevant paths favour the best choice
    settings: Settings
    provenance: dict[str, Any]  # the model's hash, the sources and the path budget

    @property
    def withheld(self) -> bool:
        return self.settings.require_evidence and not self.supported

    @property
    def answer(self) -> str | None:
        return None if self.withheld else self.best.text

    @property
    def label(self) -> str | None:
        return None if self.withheld else self.best.label

    def as_json(self) -> dict[str, Any]:
        question, provenance = self.evidence.question, dict(self.provenance)
        return {
            "id": question.id,
            "question": question.text,
            "answer": self.answer,
            "label": self.label,
            "decided_by": self.decided_by,
            "supported": self.supported,
            "choices": [choice.as_json() for choice in self.choices],
            "concepts": [concept.name for concept in self.evidence.grounding.concepts],
            "knowledge_version": self.evidence.version,
            "model": provenance.pop("model"),
            "settings": vars(self.settings) | provenance,
        }

    def to_html(self) -> str:
        """A page that explains this answer and needs no other file."""
        from reasoning.views.explanation import answer_page

        return answer_page(self)

    def to_svg(self) -> str:
        """A drawing of the weightiest paths."""
        from reasoning.views.explanation import answer_svg

        return answer_svg(self)

    def to_graphml(self) -> str:
        """The concepts and facts of every path."""
        from reasoning.views.graphml import answer_graphml

        return answer_graphml(self)

    def _repr_html_(self) -> str:
        from reasoning.views.explanation import notebook_cell

        return notebook_cell(self)

    def __repr__(self) -> str:
        return (
            f"Answer(question={self.evidence.question.text!r}, answer={self.answer!r}, "
            f"probability={self.best.probability:.2f}, decided_by={self.decided_by!r})"
        )


@dataclass(frozen=True)
class Scored:
    """The model's output for one question, before any settings. Choices are the distinct ones."""

    evidence: Evidence
    text_scores: NDArray[np.float64]
    contributions: NDArray[np.float64]
    cut_off: frozenset[int] = (
        frozenset()
    )  # the choices that had paths before facts were switched off

    def totals(self, contributions: NDArray[np.float64]) -> NDArray[np.float64]:
        sums = np.bincount(self.evidence.path_choices, contributions, len(self.text_scores))
        return sums.astype(np.float64)

    def answer(self, settings: Settings, provenance: dict[str, Any]) -> Answer:
        evidence, question = self.evidence, self.evidence.question
        text_weight, graph_weight = settings.weights
        text, contributions = text_weight * self.text_scores, graph_weight * self.contributions
        graph = self.totals(contributions)
        winner = int(np.argmax(text + graph))
        odds = np.exp(text + graph - (text + graph)[winner])[list(question.slots)]

        paths: list[list[ScoredPath]] = [[] for _ in text]
        found, owners = evidence.subgraph.paths(), evidence.path_choices.tolist()
        amounts = contributions.tolist()
        for number in np.argsort(-contributions, kind="stable").tolist():
            if amounts[number]:
                paths[owners[number]].append(ScoredPath(found[number], amounts[number]))
        choices = [
            Choice(
                label=label,
                text=question.distinct_choices[slot],
                probability=float(chance),
                text_score=float(text[slot]) + 0.0,  # Adding zero turns -0.0 into 0.0.
                graph_score=float(graph[slot]),
                paths=paths[slot],
                grounding=evidence.choice_groundings[slot],
                no_path=None if paths[slot] else self._why_no_path(slot),
            )
            for label, slot, chance in zip(
                question.labels, question.slots, odds / odds.sum(), strict=True
            )
        ]
        by_text, by_graph = (bool((np.delete(s, winner) < s[winner]).all()) for s in (text, graph))
        decided_by: DecidedBy = "both" if by_text == by_graph else "text" if by_text else "graph"
        supported = self._supports(contributions, winner)
        best = choices[question.slots.index(winner)]
        return Answer(evidence, choices, best, decided_by, supported, settings, provenance)

    def _supports(self, contributions: NDArray[np.float64], winner: int) -> bool:
        """Where a question names specific concepts, only paths from those can support an answer."""
        subgraph = self.evidence.subgraph
        named = any(concept.specific for concept in self.evidence.grounding.concepts)
        fitting = np.array([c.specific or not named for c in subgraph.concepts], dtype=bool)
        relevant = self.totals(contributions * fitting[subgraph.path_concepts[:, 0]])
        return bool(relevant[winner] - relevant.min() >= (NAMED_SUPPORT if named else SUPPORT))

    def _why_no_path(self, slot: int) -> NoPath:
        if slot in self.evidence.path_choices:
            return "not relevant"
        if slot in self.cut_off:
            return "switched off"
        if not self.evidence.choice_groundings[slot].mentions:
            return "not in the graph"
        return "out of reach" if self.evidence.grounding.mentions else "question not in the graph"
