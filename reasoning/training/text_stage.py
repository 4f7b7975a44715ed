"""Stage one: tune the encoder's adapter on the questions alone."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor

from reasoning.devices import upload
from reasoning.text_model import TextModel
from reasoning.training.loop import Run, bucketed, fit
from reasoning.training.objectives import accuracy, choice_loss
from retrieval.question import MAX_CHOICES, Question

BATCH = 16


def train_text(
    model: TextModel, train: Sequence[Question], dev: Sequence[Question], run: Run, epochs: int
) -> Tensor:
    """Tune `model`, and return each training question's scores from before it was trained on.

    The tuned model is far too sure of those questions, which would leave the graph stage nothing
    to learn. The scores are [questions, MAX_CHOICES], in the order of `distinct_choices`.
    """
    tokens = [model.tokenize(question) for question in train]
    rng = random.Random(run.seed)
    plan = [bucketed([len(t) for t in tokens], BATCH, rng) for _ in range(epochs)]
    unseen = torch.zeros(len(train), MAX_CHOICES, device=model.encoder.device)

    def loss(batch: list[int], epoch: int) -> Tensor:
        scores = model([tokens[position] for position in batch])
        if epoch == 0:
            unseen[upload(torch.tensor(batch), unseen.device), : scores.shape[1]] = scores.detach()
        return choice_loss(scores, [train[position] for position in batch])

    fit(model, run, plan, loss, lambda: accuracy(model.score(dev), dev), unseen, divisible=True)
    return unseen.cpu()
