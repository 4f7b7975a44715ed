"""Evidence: a question with its grounded concepts and the candidate paths to each choice."""

from dataclasses import dataclass
from typing import Any

from kgstore.paths import Numbers, Subgraph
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
        facts = [fact.as_json() for fact in subgraph.facts]
        names = [concept.name for concept in subgraph.concepts]
        paths: list[list[dict[str, Any]]] = [[] for _ in self.choice_groundings]
        order = subgraph.costs.argsort(kind="stable")
        columns = self.path_choices, subgraph.costs, subgraph.path_concepts, subgraph.path_facts
        for choice, cost, concepts, steps in zip(
            *(c[order].tolist() for c in columns), strict=True
        ):
            paths[choice].append(
                {
                    "cost": cost,
                    "concepts": [names[number] for number in concepts if number >= 0],
                    "facts": [facts[number] for number in steps if number >= 0],
                }
            )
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
