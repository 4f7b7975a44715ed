"""Training the path reader on generated episodes."""

import random
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from reasoning.batching import collate
from reasoning.devices import upload
from reasoning.graph.model import choice_sums
from reasoning.graph.path_reader import PathReader
from reasoning.model import Model
from reasoning.names import NameEmbedder
from reasoning.training.lessons import Lesson, prepare_lessons
from reasoning.training.loop import Run, already_fitted, bucketed, fit
from reasoning.training.objectives import accuracy, choice_loss
from retrieval.retriever import chunked

BATCH = 32
EPOCHS = 4
DEV_WORLDS = 60
TEXT_NOISE = 2.0  # The spread of the stand-in text scores, which know nothing of an invented world.


def lesson_loss(reader: PathReader, lessons: Sequence[Lesson], embed: NameEmbedder) -> Tensor:
    """Judge every path rightly, and pick the right choice against a misleading text score."""
    batch = collate([lesson.example for lesson in lessons], embed)
    assert batch.wording
    reading = reader(batch.names, batch.wording)
    verdicts = upload(
        torch.from_numpy(np.concatenate([lesson.verdicts for lesson in lessons])), embed.device
    )
    relevant, bce = (verdicts != 0).float(), F.binary_cross_entropy_with_logits
    logits, polarity = reading.weighed(batch.wording)
    by_path = bce(logits, relevant, reduction="sum")
    by_path = by_path + bce(polarity, (verdicts > 0).float(), relevant, reduction="sum")
    answerable = [n for n, lesson in enumerate(lessons) if lesson.question.answer is not None]
    if not answerable:
        return by_path / len(lessons)
    scores = choice_sums(reading.contributions(batch.wording, training=True), batch)
    scores = scores[upload(torch.tensor(answerable), embed.device)]
    scores = scores + TEXT_NOISE * torch.randn_like(scores)
    return by_path / len(lessons) + 0.3 * choice_loss(
        scores, [lessons[n].question for n in answerable]
    )


def train_reader(model: Model, run: Run, worlds: int) -> None:
    """Train on the episodes of this many worlds, and keep what does best on the dev domains."""
    reader = model.graph.reader
    if already_fitted(reader, run):  # Generating the episodes again would take minutes.
        return
    lessons = prepare_lessons("train", worlds, run.seed, drills=True)
    dev = prepare_lessons("dev", min(worlds, DEV_WORLDS), 0)
    lengths = [len(lesson.example.wording.tokens) for lesson in lessons if lesson.example.wording]
    rng = random.Random(run.seed)
    plan = [bucketed(lengths, BATCH, rng) for _ in range(EPOCHS)]

    def loss(batch: list[int], _: int) -> Tensor:
        return lesson_loss(reader, [lessons[n] for n in batch], model.names)

    fit(reader, run, plan, loss, lambda: lesson_accuracy(reader, dev, model.names))


def lesson_accuracy(reader: PathReader, lessons: Sequence[Lesson], embed: NameEmbedder) -> float:
    """The reader's accuracy by itself, on the lessons that have an answer."""
    answerable = [lesson for lesson in lessons if lesson.question.answer is not None]
    right = 0.0
    for chunk in chunked(answerable, BATCH):
        batch = collate([lesson.example for lesson in chunk], embed)
        assert batch.wording
        reading = reader(batch.names, batch.wording)
        scores = choice_sums(reading.contributions(batch.wording), batch)
        right += len(chunk) * accuracy(scores, [lesson.question for lesson in chunk])
    return right / len(answerable)
