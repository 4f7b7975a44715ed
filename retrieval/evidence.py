"""Evidence: a question with its grounded concepts and the candidate paths to each choice."""

from dataclasses import dataclass
from typing import Any

from kgstore.facts import Fact
from kgstore.paths import Numbers, Subgraph, objects
from retrieval.grounding import Grounding
from retrieval.question import Question

ENCYCLOPEDIC = 100_000  # sentences, from which a text is general knowledge and not someone's notes


@dataclass(frozen=True)
class Evidence:
    """Choices are counted as in `Question.distinct_choices`."""

    question: Question
    grounding: Grounding
    choice_groundings: tuple[Grounding, ...]
    subgraph: Subgraph
    path_choices: Numbers  # [paths]: the choice that each path reaches
    version: str  # of the knowledge
    encyclopedias: frozenset[str]  # the names of the loaded texts that are so large

    def as_json(self) -> dict[str, Any]:
        """The record that `retrieve` prints. Each choice's paths come cheapest first."""
        question, subgraph = self.question, self.subgraph
        order = subgraph.costs.argsort(kind="stable")
        steps = subgraph.path_facts[order]
        columns = (
            self.path_choices[order],
            subgraph.costs[order],
            (steps >= 0).sum(axis=1),
            objects([concept.name for concept in subgraph.concepts])[subgraph.path_concepts[order]],
            objects(list(map(Fact.as_json, subgraph.facts)))[steps],
        )
        paths: list[list[dict[str, Any]]] = [[] for _ in self.choice_groundings]
        for choice, cost, length, names, facts in zip(*(c.tolist() for c in columns), strict=True):
            del names[length + 1 :], facts[length:]
            paths[choice].append({"cost": cost, "concepts": names, "facts": facts})
        return {
            "id": question.id,
            "question": question.text,
            "concepts": [concept.name for concept in self.grounding.concepts],
            "choices": [
                {
                    "label": label,
                    "text": text,
                    "concepts": [concept.name for concept in self.choice_groundings[slot].concepts],
                    "paths": paths[slot],
                }
                for label, text, slot in zip(
                    question.labels, question.choices, question.slots, strict=True
                )
            ],
            "knowledge_version": self.version,
        }
