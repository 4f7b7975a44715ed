"""How much of a set of questions the subgraphs cover."""

from collections import defaultdict
from collections.abc import Sequence

from retrieval.evidence import Evidence
from retrieval.subgraphs.cutting import ChoiceGraph

MEASURES = (
    "questions_grounded",
    "choices_grounded",
    "choices_linked",
    "right_choices_linked",
    "wrong_choices_linked",
    "choices_cut",
    "mean_nodes",
    "mean_facts",
)


class Coverage:
    """Running means, question by question."""

    def __init__(self) -> None:
        self._sums: dict[str, int] = defaultdict(int)
        self._counts: dict[str, int] = defaultdict(int)

    def add(self, evidence: Evidence, graphs: Sequence[ChoiceGraph]) -> None:
        question = evidence.question
        self._note(questions_grounded=bool(evidence.grounding.mentions))
        for slot, graph in zip(question.slots, graphs, strict=True):
            self._note(
                choices_grounded=bool(evidence.choice_groundings[slot].mentions),
                choices_linked=graph.linked,
                choices_cut=graph.cut,
                mean_nodes=len(graph.concept_id),
                mean_facts=len(graph.edge_type),
            )
            if question.answer is not None:
                side = "right" if slot == question.slots[question.answer] else "wrong"
                self._note(**{f"{side}_choices_linked": graph.linked})

    def summary(self) -> dict[str, float | None]:
        """Shares run from 0 to 1. What needs labels is None without them."""
        counts = self._counts
        means = {n: self._sums[n] / counts[n] if counts[n] else None for n in MEASURES}
        sizes = {"questions": counts["questions_grounded"], "choices": counts["choices_grounded"]}
        return {**sizes, **means}

    def _note(self, **values: int) -> None:
        for name, value in values.items():
            self._sums[name] += value
            self._counts[name] += 1
