"""Stage two: train the graph model on what the text scores leave unexplained."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from kgstore.progress import progress
from reasoning.batching import Example, collate, to_example
from reasoning.devices import upload
from reasoning.graph.model import choice_sums
from reasoning.model import Model
from reasoning.training.lessons import Lesson
from reasoning.training.loop import Run, bucketed, fit
from reasoning.training.objectives import choice_loss
from reasoning.training.reader_stage import lesson_loss
from retrieval.question import MAX_CHOICES, Question
from retrieval.retriever import CHUNK, Retriever, chunked

BATCH = 32
ALONE = 0.15  # The weight of the graph's own loss, beside that of its sum with the text.


@dataclass(frozen=True)
class Dataset:
    questions: Sequence[Question]
    examples: Sequence[Example]
    text_scores: Tensor  # [questions, MAX_CHOICES]

    @classmethod
    def of(
        cls, questions: Sequence[Question], retriever: Retriever, text_scores: Tensor
    ) -> "Dataset":
        examples = []
        with progress("evidence", len(questions), "question") as bar:
            for evidence in retriever.stream(questions):
                examples.append(to_example(evidence))
                bar.update()
        return cls(questions, examples, text_scores)


def train_graph(
    model: Model, train: Dataset, dev: Dataset, run: Run, epochs: int, replay: Sequence[Lesson]
) -> None:
    """Train on questions. `replay` keeps the reader from forgetting what they do not ask."""
    model.graph.reader.meaning_dropout = (
        0.1  # Now the words' own meanings are what is to be learned.
    )
    rng = random.Random(run.seed)
    usable = [n for n, example in enumerate(train.examples) if len(example.path_choices)]
    plan = [
        [
            ([usable[n] for n in batch], rng.sample(replay, min(len(replay), BATCH // 4)))
            for batch in bucketed([0] * len(usable), BATCH, rng)
        ]
        for _ in range(epochs)
    ]

    def loss(step: tuple[list[int], list[Lesson]], _: int) -> Tensor:
        chosen, lessons = step
        batch = collate([train.examples[n] for n in chosen], model.names)
        graph, questions = (
            choice_sums(model.graph(batch), batch),
            [train.questions[n] for n in chosen],
        )
        text = upload(train.text_scores[chosen, : graph.shape[1]], graph.device)
        total = choice_loss(text + graph, questions) + ALONE * choice_loss(graph, questions)
        return total + lesson_loss(model.graph.reader, lessons, model.names) if lessons else total

    fit(model.graph, run, plan, loss, lambda: calibrate(model, dev, rerank=False).likelihood)


@dataclass(frozen=True)
class Calibration:
    text_scale: float
    link_scale: float
    scores: Tensor  # [questions, MAX_CHOICES], with both scales applied
    likelihood: float  # the geometric mean of the right choices' probabilities


def calibrate(model: Model, dev: Dataset, rerank: bool = True) -> Calibration:
    """The scales of the text and the link scores that make the dev answers most likely."""
    links, stated = torch.zeros(2, len(dev.questions), MAX_CHOICES)
    with torch.no_grad():
        for rows in chunked(range(len(dev.questions)), CHUNK):
            batch, contributions = model.read([dev.examples[n] for n in rows], 1.0, rerank)
            read = torch.zeros_like(contributions)
            if batch.wording:
                read[batch.wording.paths] = contributions[batch.wording.paths]
            stated[rows, : batch.shape[1]] = choice_sums(read, batch).cpu()
            links[rows, : batch.shape[1]] = choice_sums(contributions - read, batch).cpu()
    start = torch.tensor([model.description.text_scale, model.description.link_scale]).log()
    logs = start.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([logs], max_iter=50, line_search_fn="strong_wolfe")

    def scores() -> Tensor:
        total: Tensor = logs[0].exp() * dev.text_scores + logs[1].exp() * links + stated
        return total

    def closure() -> Tensor:
        optimizer.zero_grad()
        # The pull toward the start matters only for a handful of dev questions.
        loss = choice_loss(scores(), dev.questions) + (logs - start).square().sum() / len(links)
        torch.autograd.backward(loss)
        return loss

    optimizer.step(closure)
    final = scores().detach()
    text_scale, link_scale = logs.exp().tolist()
    return Calibration(text_scale, link_scale, final, math.exp(-choice_loss(final, dev.questions)))
