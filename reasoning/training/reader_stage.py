"""Training the path reader on generated episodes."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from kgstore.facts import Kind
from kgstore.manifest import Source
from kgstore.memory import graph_of
from kgstore.paths import PathBudget
from kgstore.progress import progress
from reasoning.batching import Example, collate, to_example
from reasoning.devices import upload
from reasoning.episodes.generator import generate
from reasoning.episodes.vocabulary import Split
from reasoning.graph.links import numbered
from reasoning.graph.model import choice_sums
from reasoning.graph.path_reader import PathReader
from reasoning.model import Model
from reasoning.names import NameEmbedder
from reasoning.training.loop import Run, already_fitted, bucketed, fit
from reasoning.training.objectives import accuracy, choice_loss
from retrieval.lexicon import Lexicon
from retrieval.question import Question
from retrieval.retriever import Retriever, chunked

BATCH = 32
EPOCHS = 4
DEV_WORLDS = 60
TEXT_NOISE = 2.0  # The spread of the stand-in text scores, which know nothing of an invented world.
BUDGET = PathBudget(paths=4)  # The search from a specific concept widens this.
OTHER_PATHS = 8  # for each episode; the rest would take most of the time, and teach little


@dataclass(frozen=True)
class Lesson:
    """An episode's evidence, with what each path should count for."""

    sort: str
    question: Question
    example: Example
    verdicts: NDArray[np.int64]


def prepare_lessons(split: Split, worlds: int, seed: int, drills: bool = False) -> list[Lesson]:
    """Generate episodes, and retrieve their evidence as any user's would be.

    Drills keep only a few of their paths.
    """
    lessons, rng = [], np.random.default_rng(seed)
    with progress("episodes", worlds, "world") as bar:
        for world, episodes in generate(split, worlds, seed, drills=drills):
            facts = pl.DataFrame(list(world.facts), ["head", "relation", "tail"], orient="row")
            graph = graph_of({Source("world", Kind.USER): facts})
            found = Retriever(graph, Lexicon.of(graph), BUDGET).retrieve(
                [e.question for e in episodes]
            )
            for episode, evidence in zip(episodes, found, strict=True):
                verdicts = [episode.verdict(path, world) for path in evidence.subgraph.paths()]
                if any(verdicts) or (verdicts and episode.question.answer is None):
                    lesson = Lesson(
                        episode.sort, episode.question, to_example(evidence), np.array(verdicts)
                    )
                    lessons.append(_thinned(lesson, rng) if drills else lesson)
            bar.update()
    return lessons


def _thinned(lesson: Lesson, rng: np.random.Generator) -> Lesson:
    """Keep the relevant paths, and mostly those others that are easy to mistake for them."""
    example, wording, relevant = lesson.example, lesson.example.wording, lesson.verdicts != 0
    assert wording
    relations = wording.steps[..., 0]
    used = relations >= 0
    likeness = np.mean(np.isin(relations, relations[relevant]), axis=1, where=used)
    priority = 9 * relevant + likeness - 0.1 * used.sum(axis=1) + 0.7 * rng.random(len(relevant))
    kept = np.sort(np.argsort(-priority)[: relevant.sum() + OTHER_PATHS])
    wording = replace(
        wording,
        anchors=wording.anchors[kept],
        steps=wording.steps[kept],
        priors=wording.priors[kept],
        signs=wording.signs[kept],
        cited=wording.cited[kept],
        groups=numbered(wording.groups[kept]),
    )
    example = Example(
        example.choices, example.path_choices[kept], example.routes[kept], [], wording
    )
    return replace(lesson, example=example, verdicts=lesson.verdicts[kept])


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
