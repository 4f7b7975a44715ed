"""Measures of scores, [questions, choices], against the questions' answers."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from reasoning.devices import upload
from retrieval.question import Question


def choice_loss(scores: Tensor, questions: Sequence[Question]) -> Tensor:
    """Cross-entropy over each question's distinct choices."""
    return F.cross_entropy(*_masked(scores, questions))


def accuracy(scores: Tensor, questions: Sequence[Question]) -> float:
    scores, right = _masked(scores, questions)
    return (scores.argmax(1) == right).float().mean().item()


def _masked(scores: Tensor, questions: Sequence[Question]) -> tuple[Tensor, Tensor]:
    answers = [(len(q.distinct_choices), q.slots[q.answer or 0]) for q in questions]
    counts, right = upload(torch.tensor(answers), scores.device).T
    absent = torch.arange(scores.shape[1], device=scores.device) >= counts[:, None]
    return scores.masked_fill(absent, -1e4), right
