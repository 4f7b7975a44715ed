"""A whole `paper` model, as the `Reasoner` uses it, and its weights on disk."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from kgstore.errors import ModelError
from kgstore.store import Graph
from reasoning.description import DESCRIPTION, GRAPH_WEIGHTS, TEXT_WEIGHTS, serialized
from reasoning.model import Scores
from reasoning.paper.batching import Example, collate, to_example
from reasoning.paper.configuration import PaperDescription
from reasoning.paper.embeddings import Embeddings
from reasoning.paper.network import Network
from reasoning.paper.vectors import ChoiceVectors
from retrieval.evidence import Evidence
from retrieval.question import Question

TRANSE_WEIGHTS = "transe.safetensors"


class PaperModel:
    """`score = MLP([g; s])`. The text score is `MLP([0; s])`, and the paths share the rest."""

    def __init__(
        self,
        description: PaperDescription,
        embeddings: Embeddings,
        vectors: ChoiceVectors,
        device: torch.device,
    ) -> None:
        self.description, self.embeddings, self.vectors = description, embeddings, vectors
        self.device = device
        network = Network(description.configuration, embeddings.relations, description.text_width)
        self.network = network.to(device).eval()

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> "PaperModel":
        description = PaperDescription.read(folder)
        side = description.configuration.text
        tuned = b"" if side.tuning == "frozen" else description.weights(folder, TEXT_WEIGHTS)
        embeddings = Embeddings.from_bytes(description.weights(folder, TRANSE_WEIGHTS))
        weights = safetensors.torch.load(description.weights(folder, GRAPH_WEIGHTS))
        model = cls(description, embeddings, ChoiceVectors(side, tuned, device), device)
        try:
            model.network.load_state_dict(weights)
            model.text_scores([Question.of("?", ["a", "b"])])  # which also loads the encoder
        except RuntimeError as error:
            raise ModelError(
                f"The weights in {folder} do not fit the encoder and the configuration that "
                f"{DESCRIPTION} names. Restore those that it was trained with, or train again."
            ) from error
        return model

    def save(self, folder: Path) -> None:
        files = {
            TRANSE_WEIGHTS: self.embeddings.to_bytes(),
            GRAPH_WEIGHTS: serialized(self.network.state_dict()),
        }
        files |= {TEXT_WEIGHTS: self.vectors.weights} if self.vectors.weights else {}
        self.description = self.description.write(folder, files)

    @property
    def negation_eta(self) -> float | None:
        configuration = self.description.configuration
        return configuration.negation_eta if configuration.negation else None

    @torch.no_grad()
    def text_scores(self, questions: Sequence[Question]) -> list[Scores]:
        scores = self.network(self._s(questions)).cpu().double()
        rows = scores.split([len(question.distinct_choices) for question in questions])
        return [(row - row.mean()).numpy() for row in rows]

    def example(self, evidence: Evidence) -> Example:
        return to_example(evidence, self.description.configuration)

    @torch.no_grad()
    def contributions(self, examples: Sequence[Example]) -> list[Scores]:
        """Paths past a choice's cheapest few contribute nothing."""
        s = self._s([example.question for example in examples])
        shares = self.network.contributions(s, collate(examples, self.embeddings, self.device))
        scored = np.concatenate([example.scored for example in examples])
        found = np.zeros(len(scored))
        found[scored] = shares.cpu().numpy()
        return np.split(found, np.cumsum([len(example.scored) for example in examples])[:-1])

    def preparations(self, graph: Graph, cache: Path | None) -> list[Callable[[], object]]:
        return []

    def _s(self, questions: Sequence[Question]) -> Tensor:
        return torch.cat(self.vectors(questions)).to(self.device)
