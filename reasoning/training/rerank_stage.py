"""Training the reranker on generated episodes."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as bce

from reasoning.devices import upload
from reasoning.graph.reranker import Prompt, Reranker
from reasoning.graph.wording import RULED_OUT
from reasoning.training.lessons import Lesson, stream_lessons
from reasoning.training.loop import Run, already_fitted, bucketed, fit
from retrieval.retriever import chunked

BATCH = 64
DEV_WORLDS = 20
BY_MATCH, BY_CHAIN = 0.4, 0.5  # the weights of judging each by itself, beside that of the ranking


@dataclass(frozen=True)
class Exercise:
    """A lesson with one path for each chain of relations."""

    prompt: Prompt
    verdicts: NDArray[np.int64]  # [chains]: 1 for, -1 against, 0 beside the point
    asked: NDArray[np.bool_]  # [matches]

    @classmethod
    def of(cls, lesson: Lesson, reranker: Reranker) -> "Exercise":
        wording = lesson.example.wording
        assert wording
        prompt = reranker.prompt(wording, np.flatnonzero(wording.priors > RULED_OUT))
        used, asked = prompt.steps >= 0, np.zeros(len(prompt.matches), dtype=bool)
        asked[prompt.steps[used]] = lesson.asked[np.arange(3) < used.sum(axis=1, keepdims=True)]
        chains, firsts = np.unique(prompt.steps, axis=0, return_index=True)
        read = chains[:, -1] >= 0
        verdicts = (lesson.verdicts * wording.signs).astype(np.int64)[firsts[read]]
        return cls(prompt._replace(steps=chains[read]), verdicts, asked)


def train_reranker(reranker: Reranker, run: Run, worlds: int) -> None:
    """Train for one pass over the episodes of this many worlds."""
    if already_fitted(reranker, run):
        return
    exercises = [Exercise.of(one, reranker) for one in stream_lessons("train", worlds, run.seed)]
    dev = [Exercise.of(one, reranker) for one in stream_lessons("dev", min(worlds, DEV_WORLDS), 0)]
    lengths = [len(exercise.prompt.ids) // 16 for exercise in exercises]
    plan = [bucketed(lengths, BATCH, random.Random(run.seed))]

    def loss(batch: list[int], _: int) -> Tensor:
        return exercise_loss(reranker, [exercises[n] for n in batch])

    def likelihood() -> float:
        losses = (len(part) * exercise_loss(reranker, part).item() for part in chunked(dev, BATCH))
        return math.exp(-sum(losses) / len(dev))

    fit(reranker, run, plan, loss, likelihood, divisible=True)


def exercise_loss(reranker: Reranker, exercises: Sequence[Exercise]) -> Tensor:
    """Judge each match and each chain, rank right chains over wrong, and tell for from against."""
    (logits, polarity), by_match = reranker([exercise.prompt for exercise in exercises])
    columns = (
        np.concatenate([exercise.verdicts for exercise in exercises]),
        np.concatenate([exercise.asked for exercise in exercises]),
        np.repeat(np.arange(len(exercises)), [len(exercise.verdicts) for exercise in exercises]),
    )
    verdicts, asked, owners = (upload(torch.from_numpy(c), logits.device) for c in columns)
    right = (verdicts != 0).float()
    rivals = logits.new_full([len(exercises)], 1e-9).index_add(
        0, owners, logits.exp() * (1 - right)
    )
    total = (
        BY_MATCH * bce(by_match, asked.float(), reduction="sum")
        + BY_CHAIN * bce(logits, right, reduction="sum")
        + (F.softplus(rivals.log().index_select(0, owners) - logits) * right).sum()
        + bce(polarity, (verdicts > 0).float(), right, reduction="sum")
    )
    return total / len(exercises)
