"""The `default` preset: the text side, the graph side, and their weights on disk."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from kgstore.errors import ModelError
from kgstore.facts import Kind
from kgstore.store import Graph
from reasoning.batching import Batch, Example, collate, to_example
from reasoning.description import (
    DESCRIPTION,
    GRAPH_WEIGHTS,
    RERANKER_WEIGHTS,
    TEXT_WEIGHTS,
    Description,
    serialized,
)
from reasoning.encoder import Encoder
from reasoning.graph.links import likely_statements
from reasoning.graph.model import GraphModel
from reasoning.graph.reranker import Reranker
from reasoning.names import NameEmbedder
from reasoning.text_model import TextModel
from retrieval.evidence import Evidence
from retrieval.question import Question

Scores = NDArray[np.float64]

PREPARED_NAMES = 250_000  # the best-connected concepts; 384 MB at MiniLM's width
PREPARED_STATEMENTS = 250_000  # and the facts between them


class Model:
    """`score = text_score + graph_score`. A new one is untrained; `load` gives a trained one."""

    negation_eta = None  # Negation is learned.

    def __init__(self, description: Description, device: torch.device) -> None:
        self.description = description
        encoder = Encoder(description.text_encoder, device)
        self.text = TextModel(encoder, description.adapter_layers, description.adapter_rank).eval()
        self.names = NameEmbedder(Encoder(description.name_encoder, device))
        self.graph = GraphModel(self.names.width).to(device).eval()
        self.reranker_weights: bytes | None = None  # A model may do without.

    @classmethod
    def load(cls, folder: Path, device: torch.device, trainable: bool = False) -> "Model":
        description = Description.read(folder)
        contents = [description.weights(folder, name) for name in (TEXT_WEIGHTS, GRAPH_WEIGHTS)]
        model = cls(description, device)
        for part, content in zip((model.text, model.graph), contents, strict=True):
            _restore(part, content, f"The weights in {folder}")
        if RERANKER_WEIGHTS in description.sha256:
            model.reranker_weights = description.weights(folder, RERANKER_WEIGHTS)
        if not trainable:
            model.text.encoder.merge()
        return model

    def save(self, folder: Path) -> None:
        files = {
            TEXT_WEIGHTS: serialized(self.text.state_dict(), torch.float16),
            GRAPH_WEIGHTS: serialized(self.graph.state_dict()),
        }
        if self.reranker_weights:
            files[RERANKER_WEIGHTS] = self.reranker_weights
        self.description = self.description.write(folder, files)

    def trainable_reranker(self) -> Reranker:
        """The reranker over its own copy of the encoder."""
        described = self.description
        encoder = Encoder(described.text_encoder, self.names.device)
        reranker = Reranker(encoder, described.adapter_layers, described.adapter_rank).eval()
        if self.reranker_weights:
            _restore(reranker, self.reranker_weights, "The reranker's weights")
        return reranker

    @cached_property
    def _reranker(self) -> Reranker:
        """Built on first use, because questions of general knowledge never need it."""
        reranker = self.trainable_reranker()
        reranker.encoder.merge()
        return reranker

    def text_scores(self, questions: Sequence[Question]) -> list[Scores]:
        """For each question, its distinct choices' scores, centred on zero."""
        table = self.description.text_scale * self.text.score(questions).double().numpy()
        rows = (row[: len(q.distinct_choices)] for row, q in zip(table, questions, strict=True))
        return [row - row.mean() for row in rows]

    def example(self, evidence: Evidence) -> Example:
        return to_example(evidence)

    @torch.no_grad()
    def read(
        self, examples: Sequence[Example], link_scale: float, rerank: bool = True
    ) -> tuple[Batch, Tensor]:
        """The examples as a batch, and the contributions of all its paths."""
        batch = collate(examples, self.names)
        wordings = [example.wording for example in examples if example.wording]
        if not (rerank and self.reranker_weights and wordings):
            return batch, self.graph(batch, link_scale)

        @lru_cache(1)
        def guesses() -> Sequence[Tensor]:
            logits = self.graph.reader(batch.names, batch.wording).logits.cpu()
            return torch.split(logits, [len(wording.anchors) for wording in wordings])

        reading = self._reranker.read(wordings, lambda number: guesses()[number])
        return batch, self.graph(batch, link_scale, reading)

    def contributions(self, examples: Sequence[Example]) -> list[Scores]:
        """For each example, its paths' contributions."""
        _, found = self.read(examples, self.description.link_scale)
        bounds = np.cumsum([len(example.path_choices) for example in examples])
        return np.split(found.cpu().double().numpy(), bounds[:-1])

    def preparations(self, graph: Graph, cache: Path | None) -> list[Callable[[], object]]:
        """Most of a lone question's graph side goes on embedding names, so embed the commonest."""
        concepts = graph.concepts().sort("degree", descending=True, maintain_order=True)
        tasks = self.names.preparations(concepts["name"].head(PREPARED_NAMES), cache)
        tasks += self.names.preparations(likely_statements(graph, PREPARED_STATEMENTS), cache)
        if self.reranker_weights and any(source.kind is Kind.USER for source in graph.sources):
            tasks.insert(0, lambda: self._reranker)
        return tasks


def _restore(part: nn.Module, content: bytes, subject: str) -> None:
    try:
        part.load_state_dict(safetensors.torch.load(content))
    except RuntimeError as error:
        raise ModelError(
            f"{subject} do not fit the encoders that {DESCRIPTION} names. "
            "Restore the encoders that it was trained with, or train again."
        ) from error
