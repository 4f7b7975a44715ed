"""What the `Reasoner` needs of a model, and loading one of either preset."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

import torch

from kgstore.store import Graph
from reasoning.description import Described, preset_of
from reasoning.model import Model, Scores
from retrieval.evidence import Evidence
from retrieval.question import Question


class Scorer(Protocol):
    """A model whose score for a choice is a text score plus its paths' contributions."""

    @property
    def description(self) -> Described: ...

    @property
    def negation_eta(self) -> float | None:
        """The eta for negative questions, if they have one of their own."""

    def text_scores(self, questions: Sequence[Question]) -> list[Scores]:
        """For each question, its distinct choices' scores, centred on zero."""

    def example(self, evidence: Evidence) -> Any:
        """The evidence as `contributions` takes it. Another thread calls this, ahead of time."""

    def contributions(self, examples: Sequence[Any]) -> list[Scores]:
        """For each example, its paths' contributions, in the evidence's order."""

    def preparations(self, graph: Graph, cache: Path | None) -> list[Callable[[], object]]:
        """Short tasks that speed up later questions about a graph, and keep files in `cache`."""


def load_model(folder: Path, device: torch.device) -> Scorer:
    if preset_of(folder) == "paper":
        from reasoning.paper.model import PaperModel

        return PaperModel.load(folder, device)
    return Model.load(folder, device)
