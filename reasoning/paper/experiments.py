"""The runs behind the results table. Each one's result is a file, so a study can be resumed."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from xxhash import xxh3_64_hexdigest

from kgstore.atomic_write import replacing
from kgstore.progress import log, progress
from reasoning.baselines.counter import PathCounter, train_counter
from reasoning.evaluation import evaluate
from reasoning.paper.batching import Example, to_example
from reasoning.paper.configuration import Configuration
from reasoning.paper.encoders import TextSide
from reasoning.paper.model import PaperModel
from reasoning.paper.training import balanced, fit_model, split_scores
from reasoning.paper.transe import Pretraining, pretrained
from reasoning.paper.vectors import ChoiceVectors
from reasoning.reasoner import Reasoner
from reasoning.rewiring import rewired, with_shuffled_relations
from reasoning.training.job import questions_digest
from retrieval.evidence import Evidence
from retrieval.knowledge import KnowledgeBase
from retrieval.question import Question
from retrieval.retriever import Retriever

Result = dict[str, Any]

ABLATIONS: dict[str, dict[str, Any]] = {
    "text": {"scored_paths": 0},
    "no-wikipedia": {"wikipedia": False},
    "gcn": {"convolution": "gcn"},
    "rgcn": {"convolution": "rgcn"},
    "one-way": {"bidirectional": False},
    "mean": {"attention": False},
}
GOLD_EPOCHS, GOLD_LEARNING_RATE = 3, 2e-3  # Here the graph is all that there is to learn from.


class Study:
    """Questions over one knowledge base. What runs share is made once, when first needed."""

    def __init__(
        self,
        splits: Mapping[str, Sequence[Question]],
        knowledge: KnowledgeBase,
        retriever: Retriever,
        work: Path,
        device: torch.device,
    ) -> None:
        """`splits` has "train" and "dev", and may have "test"."""
        self.splits, self.knowledge, self.retriever = splits, knowledge, retriever
        self._work, self._device = work, device
        self._held_out = [name for name in splits if name != "train"]
        self._identity = {f"{name} questions": questions_digest(q) for name, q in splits.items()}
        self._identity["knowledge"] = repr((retriever.version, retriever.budget))
        self._vectors, self._examples = cache(self._make_vectors), cache(self._make_examples)

    def result_file(self, name: str, configuration: Configuration, weights: bytes) -> Path:
        """Named by all that decides the result, so that none is reused for other settings."""
        inputs = self._identity, configuration, xxh3_64_hexdigest(weights)
        digest = xxh3_64_hexdigest(repr(inputs).encode())
        return self._work / "results" / f"{name}-{configuration.seed}-{digest}.json"

    def train(self, configuration: Configuration, weights: bytes, checkpoint: Path) -> PaperModel:
        vectors = self._vectors(configuration.text, weights)  # before evidence fills the memory
        examples = self._examples(configuration.wikipedia, configuration.scored_paths)
        return fit_model(
            configuration,
            self.transe.embeddings,
            vectors,
            examples["train"],
            examples["dev"],
            checkpoint,
            self._identity,
            self._device,
        )

    def marks(self, model: PaperModel) -> Result:
        """For each split and each way of answering, a "1" or a "0" for each question."""
        configuration = model.description.configuration
        examples = self._examples(configuration.wikipedia, configuration.scored_paths)
        result: Result = {"negation_eta": model.negation_eta}
        for split in self._held_out:
            questions, (text, graph) = self.splits[split], split_scores(model, examples[split])
            views = {
                "model": balanced(text, graph, questions, model.negation_eta),
                "no-negation": text + graph,
                "text-score": text,
                "graph-score": graph,
            }
            result[split] = {name: _marks(scores, questions) for name, scores in views.items()}
        return result

    def with_scrambled_graphs(self, model: PaperModel) -> Result:
        """`marks`, and those of the same model when its evidence is scrambled."""
        result = self.marks(model)
        for (name, split), examples in self._scrambled.items():
            questions = self.splits[split]
            scores = balanced(*split_scores(model, examples), questions, model.negation_eta)
            result[split][name] = _marks(scores, questions)
        return result

    def with_counter(self, model: PaperModel) -> Result:
        """`marks`, and those of the path counter, alone and added to this model's text scores."""
        result = self.marks(model)
        scaled = self._counter.beside(self._evidence["dev"], model.text_scores(self.splits["dev"]))
        for split in self._held_out:
            evidence, text = self._evidence[split], model.text_scores(self.splits[split])
            result[split]["counter"] = _digits(map(self._counter.is_right, evidence))
            result[split]["text-and-counter"] = _digits(map(scaled.is_right, evidence, text))
        return result

    def gold_paths(self, model: PaperModel) -> Result:
        found = evaluate(Reasoner(self.knowledge, model), self.splits["dev"], quick=True)
        return {"accuracy": found.accuracy, **found.explanations}

    @cached_property
    def transe(self) -> Pretraining:
        graph, epochs = self.retriever.graph, Configuration.transe_epochs
        return pretrained(self.knowledge.store, graph, epochs, None, self._work / "transe")

    @cached_property
    def _evidence(self) -> dict[str, list[Evidence]]:
        return {split: list(self._retrieve(self.retriever, split)) for split in self.splits}

    @cached_property
    def _counter(self) -> PathCounter:
        return train_counter(self._evidence["train"], self._evidence["dev"])

    @cached_property
    def _scrambled(self) -> dict[tuple[str, str], list[Example]]:
        rewiring, scrambled = rewired(self.knowledge, self.retriever), {}
        for split in self._held_out:
            controls = {
                "shuffled": map(with_shuffled_relations, self._evidence[split]),
                "rewired": self._retrieve(rewiring, split),
            }
            for name, evidence in controls.items():
                scrambled[name, split] = [to_example(item, Configuration()) for item in evidence]
        return scrambled

    def _retrieve(self, retriever: Retriever, split: str) -> Iterator[Evidence]:
        with progress(f"{split} evidence", len(self.splits[split]), "question") as bar:
            for evidence in retriever.stream(self.splits[split]):
                yield evidence
                bar.update()

    def _make_examples(self, wikipedia: bool, scored_paths: int) -> dict[str, list[Example]]:
        configuration = Configuration(wikipedia=wikipedia, scored_paths=scored_paths)
        return {
            split: [to_example(item, configuration) for item in evidence]
            for split, evidence in self._evidence.items()
        }

    def _make_vectors(self, side: TextSide, weights: bytes) -> ChoiceVectors:
        """The first one fills the cache. The second has no need to hold an encoder in memory."""
        arguments = side, weights, self._device, self._work / "vectors"
        ChoiceVectors(*arguments)([q for questions in self.splits.values() for q in questions])
        return ChoiceVectors(*arguments)


@dataclass(frozen=True)
class Experiment:
    name: str
    study: Study
    configuration: Configuration
    weights: bytes
    measure: Callable[[PaperModel], Result]

    @cached_property
    def file(self) -> Path:
        return self.study.result_file(self.name, self.configuration, self.weights)

    def result(self) -> Result | None:
        """None if the run is still to be done, or its file is damaged."""
        try:
            return dict(json.loads(self.file.read_bytes()))
        except (FileNotFoundError, ValueError):
            return None

    def run(self) -> None:
        """Train a model, and only then measure it, once."""
        log.info("%s, seed %d", self.name, self.configuration.seed)
        checkpoint = self.file.with_suffix(".safetensors")
        result = self.measure(self.study.train(self.configuration, self.weights, checkpoint))
        result["transe_filtered_mrr"] = self.study.transe.filtered_mrr
        with replacing(self.file) as scratch:
            scratch.write_text(json.dumps(result))
        checkpoint.unlink()


def accuracy_experiments(
    study: Study, side: TextSide, weights: bytes, epochs: int
) -> list[Experiment]:
    """The whole model and its ablations on the tuned vectors, and the whole model on raw ones."""
    whole = Configuration(side, epochs=epochs)
    plain = replace(whole, text=TextSide(side.encoder))
    ablations = [
        Experiment(
            name,
            study,
            replace(whole, **change),
            weights,
            study.with_counter if name == "text" else study.marks,
        )
        for name, change in ABLATIONS.items()
    ]
    return [
        Experiment("tuned", study, whole, weights, study.with_scrambled_graphs),
        *ablations,
        Experiment("raw", study, plain, b"", study.with_scrambled_graphs),
        Experiment("raw-text", study, replace(plain, **ABLATIONS["text"]), b"", study.marks),
    ]


def gold_experiments(study: Study, side: TextSide) -> list[Experiment]:
    whole = Configuration(side, epochs=GOLD_EPOCHS, learning_rate=GOLD_LEARNING_RATE)
    return [
        Experiment(f"gold-{kind}", study, replace(whole, convolution=kind), b"", study.gold_paths)
        for kind in ("compgcn", "gcn", "rgcn")
    ]


def seeded(experiments: Sequence[Experiment], seeds: int) -> list[Experiment]:
    """Every row's first seed comes first, so that a partial table is already of use."""
    return [
        replace(experiment, configuration=replace(experiment.configuration, seed=seed))
        for seed in range(seeds)
        for experiment in experiments
    ]


def _marks(scores: Tensor, questions: Sequence[Question]) -> str:
    return _digits(
        int(row[: len(q.distinct_choices)].argmax()) == q.slots[q.answer or 0]
        for row, q in zip(scores, questions, strict=True)
    )


def _digits(marks: Iterable[bool]) -> str:
    return "".join(str(int(mark)) for mark in marks)
