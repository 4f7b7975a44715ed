"""Seconds for an epoch of the adapter, from a sample of its steps after an untimed one.

Both sides take the same batches through the same loop, in the same precision, with the same rank
on the same matrices. Only whypath spends time on dropout. The batches are grouped by the length
that PEFT pads to.
"""

import random
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
import torch.nn.functional as F
from peft import LoraConfig, get_peft_model
from transformers import AutoTokenizer

from benchmarks.speed.programs import run
from benchmarks.speed.programs.transformers_ask import load, longest, scores
from reasoning.description import SHIPPED, Description
from reasoning.devices import choose_device, matrix_dtype
from reasoning.encoder import Encoder
from reasoning.question_files import read_questions
from reasoning.text_model import TextModel
from reasoning.training.job import DROPOUT
from reasoning.training.loop import Run, bucketed, fit
from reasoning.training.objectives import choice_loss
from reasoning.training.text_stage import BATCH

SHAPE, DEVICE = Description.read(SHIPPED), choose_device()


def whypath():
    encoder = Encoder(SHAPE.text_encoder, DEVICE)
    encoder.dropout = DROPOUT
    model = TextModel(encoder, SHAPE.adapter_layers, SHAPE.adapter_rank)
    return model, lambda batch: choice_loss(model(list(map(model.tokenize, batch))), batch)


def peft():
    tokenizer, model = load(matrix_dtype(DEVICE))
    config = LoraConfig(
        r=SHAPE.adapter_rank,
        target_modules=["query", "key", "value", "dense"],
        layers_to_transform=list(range(model.config.num_hidden_layers))[-SHAPE.adapter_layers :],
        modules_to_save=["classifier"],
    )
    model = get_peft_model(model.to(DEVICE), config, autocast_adapter_dtype=False).eval()

    def loss(batch):
        logits = scores(tokenizer, model, [(q.text, q.choices) for q in batch])
        return F.cross_entropy(logits, torch.tensor([q.answer for q in batch], device=DEVICE))

    return torch.nn.ParameterList(p for p in model.parameters() if p.requires_grad), loss


def main(side, file, steps):
    tokenizer = AutoTokenizer.from_pretrained(SHAPE.text_encoder.folder())
    questions = list(read_questions(Path(file), labelled=True))
    lengths = [longest(tokenizer, question) for question in questions]
    epoch = bucketed(lengths, BATCH, random.Random(0))
    sample = [[questions[n] for n in batch] for batch in epoch[: steps + 1]]
    trained, loss = {"whypath": whypath, "peft": peft}[side]()
    times = []

    def stamp():
        next(trained.parameters()).sum().item()  # Reading a value waits for a GPU.
        times.append(time.perf_counter())
        return 0.0

    def step(batch, _):
        if batch is sample[1]:
            stamp()
        return loss(batch)

    with TemporaryDirectory() as folder:
        fit(
            trained, Run(side, Path(folder, "checkpoint"), {}, 4e-4, 0.01, 0), [sample], step, stamp
        )
    return (times[1] - times[0]) / (len(sample) - 1) * len(epoch)


run(main)
