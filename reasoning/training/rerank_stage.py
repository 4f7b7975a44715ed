"""Training the reranker on the episodes that the path reader finds hard."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as bce

from kgstore.progress import progress
from reasoning.batching import collate
from reasoning.graph.path_reader import Reading
from reasoning.graph.reranker import Chains, Prompt, Reranker, combined
from reasoning.model import Model
from reasoning.training.lessons import Lesson, prepare_lessons
from reasoning.training.loop import Run, already_fitted, bucketed, fit
from retrieval.retriever import CHUNK, chunked

BATCH = 16
DEV_WORLDS = 10
RIVALS = 3  # wrong chains beside the right ones
HARD = 0.3  # the reader's loss from which a lesson is always kept
EASY_SHARE = 0.25  # of the other lessons


@dataclass(frozen=True)
class Exercise:
    """A lesson's right chains and their closest rivals."""

    prompt: Prompt
    reading: Reading  # the reader's
    verdicts: Tensor  # [chains]: 1 for, -1 against, 0 beside the point
    asked: Tensor  # [tokens]: whether a token's step is one of a right chain's; -1 in the question


def train_reranker(model: Model, reranker: Reranker, run: Run, worlds: int) -> None:
    """Train for one pass over the episodes of this many worlds."""
    if already_fitted(reranker, run):
        return
    rng = random.Random(run.seed)
    exercises = [
        exercise
        for exercise in _exercises(model, reranker, prepare_lessons("train", worlds, run.seed))
        if _chain_loss(exercise.reading, exercise.verdicts) > HARD or rng.random() < EASY_SHARE
    ]
    dev = _exercises(model, reranker, prepare_lessons("dev", min(worlds, DEV_WORLDS), 0))
    plan = [bucketed([len(exercise.asked) // 12 for exercise in exercises], BATCH, rng)]

    def loss(batch: list[int], _: int) -> Tensor:
        return _loss(reranker, [exercises[n] for n in batch])

    def likelihood() -> float:
        total = sum(len(chunk) * _loss(reranker, chunk).item() for chunk in chunked(dev, BATCH))
        return math.exp(-total / len(dev))

    fit(reranker, run, plan, loss, likelihood, divisible=True)


@torch.no_grad()
def _exercises(model: Model, reranker: Reranker, lessons: Sequence[Lesson]) -> list[Exercise]:
    exercises = []
    with progress("shortlists", len(lessons), "episode") as bar:
        for chunk in chunked(sorted(lessons, key=lambda lesson: len(lesson.question.text)), CHUNK):
            batch = collate([lesson.example for lesson in chunk], model.names)
            counts = [len(lesson.verdicts) for lesson in chunk]
            whole = model.graph.reader(batch.names, batch.wording)
            logits, polarity = (part.split(counts) for part in whole)
            for lesson, reading in zip(chunk, map(Reading, logits, polarity), strict=True):
                exercises.append(_exercise(reranker, lesson, reading))
            bar.update(len(chunk))
    return exercises


def _exercise(reranker: Reranker, lesson: Lesson, reading: Reading) -> Exercise:
    wording = lesson.example.wording
    assert wording
    chains = Chains.of(wording, reading.logits)
    verdicts = np.zeros(len(chains.best_path), dtype=np.int64)
    relevant = lesson.verdicts != 0
    verdicts[chains.of_path[relevant]] = (lesson.verdicts * wording.signs)[relevant]
    # Where a graph states its facts both ways, one wording of each condition is enough.
    right = np.flatnonzero(verdicts)
    one_each = right[np.unique(wording.anchors[chains.best_path[right]], return_index=True)[1]]
    kept = np.concatenate([one_each, np.flatnonzero(verdicts == 0)[:RIVALS]])
    paths = chains.best_path[kept]
    prompt = reranker.prompt(wording, paths.tolist())

    steps = 2 * wording.steps[..., 0] + wording.steps[..., 1]
    asked = np.isin(steps[paths][steps[paths] >= 0], steps[relevant])
    by_token = [np.full(len(prompt.tokens.prefix), -1), np.repeat(asked, prompt.step_sizes)]
    return Exercise(
        prompt,
        Reading(reading.logits[paths], reading.polarity[paths]),
        torch.from_numpy(verdicts[kept]).to(reading.logits.device),
        torch.from_numpy(np.concatenate(by_token)).to(reading.logits.device),
    )


def _loss(reranker: Reranker, exercises: Sequence[Exercise]) -> Tensor:
    added, by_token = reranker([exercise.prompt.tokens for exercise in exercises])
    sizes = [len(exercise.asked) for exercise in exercises]
    by_exercise = by_token[: sum(sizes)].split(sizes)
    losses = []
    for exercise, rows, logits in zip(exercises, added, by_exercise, strict=True):
        loss = _chain_loss(combined(exercise.reading, rows), exercise.verdicts)
        # Judging every step by itself teaches several relations for the price of one episode.
        judged = (exercise.asked >= 0) & exercise.verdicts.any()
        by_step = bce(logits, (exercise.asked > 0).float(), judged.float(), reduction="sum")
        losses.append(loss + by_step / judged.sum().clamp(min=1))
    return torch.stack(losses).mean()


def _chain_loss(reading: Reading, verdicts: Tensor) -> Tensor:
    """Judge each chain, rank each right one above the wrong ones, and tell for from against."""
    right = (verdicts != 0).float()
    judged = bce(reading.logits, right, reduction="sum") / 2
    rivals = (reading.logits - 1e4 * right).logsumexp(0)
    ranked = (F.softplus(rivals - reading.logits) * right).sum()
    return judged + ranked + bce(reading.polarity, (verdicts > 0).float(), right, reduction="sum")
