"""The subgraphs that `whypath retrieve --subgraphs` wrote, as a PyTorch Geometric dataset."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path
from typing import Any

import polars as pl
import safetensors.torch
import torch

from reasoning.geometric import Data, Dataset
from retrieval.subgraphs.folder import CONCEPTS, QUESTIONS, Contents


class QuestionData(Data):  # type: ignore[misc]
    """One question: its choices' subgraphs side by side, with no fact between two of them.

    concept_id, question_mask, choice_mask    [nodes]
    node_choice                               [nodes]: whose subgraph the node is in
    edge_index                                [2, facts], from head to tail
    edge_type, edge_weight                    [facts]
    num_choices, y, question_id               [1]; `y` is the right choice's position, or -1

    In a batch, `node_choice` counts the choices of all its questions.
    """

    def __inc__(self, key: str, value: Any, *arguments: Any, **settings: Any) -> Any:
        if key == "node_choice":
            return int(self.num_choices)
        return super().__inc__(key, value, *arguments, **settings)


class SubgraphDataset(Dataset):  # type: ignore[misc]
    """A `QuestionData` for each question, in input order. The files are mapped, not loaded."""

    def __init__(self, folder: Path | str, transform: Callable[[Data], Data] | None = None) -> None:
        self.folder = Path(folder)
        self.contents = Contents.read(self.folder)
        self._shards = [safetensors.torch.load_file(self.folder / n) for n in self.contents.shards]
        self._firsts = [0, *accumulate(len(shard["label"]) for shard in self._shards)]
        super().__init__(transform=transform)

    def concepts(self) -> pl.DataFrame:
        """Row `concept_id` has that concept's `key`, `name` and `degree`."""
        return pl.read_parquet((self.folder / CONCEPTS).read_bytes())

    def questions(self) -> pl.DataFrame:
        """Row `question_id` has that question's `id`, `question`, `choices` and `answerKey`."""
        return pl.read_ndjson((self.folder / QUESTIONS).read_bytes(), infer_schema_length=None)

    def len(self) -> int:
        return self._firsts[-1]

    def get(self, idx: int) -> QuestionData:
        number = bisect_right(self._firsts, idx) - 1
        shard, row = self._shards[number], idx - self._firsts[number]
        first, stop = shard["choice_starts"][row : row + 2].tolist()
        node_starts, edge_starts = (
            shard[f"{n}_starts"][first : stop + 1] for n in ("node", "edge")
        )
        nodes, edges = (slice(int(s[0]), int(s[-1])) for s in (node_starts, edge_starts))
        shifts = (node_starts[:-1] - nodes.start).repeat_interleave(edge_starts.diff())
        return QuestionData(
            concept_id=shard["concept_id"][nodes].long(),
            question_mask=shard["question_mask"][nodes].clone(),
            choice_mask=shard["choice_mask"][nodes].clone(),
            node_choice=torch.repeat_interleave(node_starts.diff()),
            edge_index=(shard["edge_index"][edges].long().T + shifts).contiguous(),
            edge_type=shard["edge_type"][edges].long(),
            edge_weight=shard["edge_weight"][edges].clone(),
            num_nodes=nodes.stop - nodes.start,
            num_choices=torch.tensor([stop - first]),
            y=shard["label"][row : row + 1].clone(),
            question_id=torch.tensor([idx]),
        )
