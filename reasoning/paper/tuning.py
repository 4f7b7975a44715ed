"""Tuning the encoder on the questions alone, before its vectors are frozen."""

import random
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from reasoning.description import serialized
from reasoning.paper.encoders import TextSide
from reasoning.paper.hub_encoder import HubEncoder
from reasoning.training.loop import Run, bucketed, fit
from reasoning.training.objectives import accuracy, choice_loss
from retrieval.question import Question
from retrieval.retriever import chunked

BATCH = 16
LEARNING_RATES = {"adapter": 4e-4, "full": 1e-5}


def tuned_weights(
    side: TextSide,
    questions: Sequence[Question],
    dev: Sequence[Question],
    run: Run,
    epochs: int,
    device: torch.device,
) -> bytes:
    """Train the encoder under a linear head, and return the file of the weights that changed."""
    torch.manual_seed(run.seed)
    encoder = HubEncoder(side, device)
    head = nn.Linear(encoder.width, 1, bias=False, device=device)

    def scores(batch: Sequence[Question], training: bool) -> list[Tensor]:
        encoder.model.train(training)
        with torch.autocast(device.type, torch.bfloat16, enabled=encoder.tunes_in_bfloat16):
            s = encoder(batch)
        return list(head(s)[:, 0].split([len(q.distinct_choices) for q in batch]))

    def loss(positions: list[int], _: int) -> Tensor:
        batch = [questions[position] for position in positions]
        return choice_loss(nn.utils.rnn.pad_sequence(scores(batch, True), True), batch)

    def quality() -> float:
        rows = [row for batch in chunked(dev, BATCH) for row in scores(batch, False)]
        return accuracy(nn.utils.rnn.pad_sequence(rows, True), dev)

    rng = random.Random(run.seed)
    plan = [bucketed([len(q.text) for q in questions], BATCH, rng) for _ in range(epochs)]
    # A list of its own, so that checkpoints leave out what an adapter does not change.
    trained = nn.ParameterList([head.weight, *encoder.tuned().values()])
    fit(trained, replace(run, learning_rate=LEARNING_RATES[side.tuning]), plan, loss, quality)
    return serialized({name: p.detach() for name, p in encoder.tuned().items()})
