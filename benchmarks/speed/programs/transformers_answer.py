"""Seconds for one question in plain Transformers, batched by length. Loading is not timed."""

import time
from pathlib import Path

import torch

from benchmarks.speed.programs import run
from benchmarks.speed.programs.transformers_ask import load, longest, scores
from reasoning.devices import choose_device
from reasoning.question_files import read_questions
from retrieval.retriever import chunked

BATCH = 8  # questions


@torch.inference_mode()
def main(file):
    tokenizer, model = load()
    model.to(choose_device())
    questions = sorted(read_questions(Path(file)), key=lambda q: longest(tokenizer, q))
    pairs = [(question.text, question.choices) for question in questions]
    scores(tokenizer, model, pairs[:1]).tolist()
    start = time.perf_counter()
    for batch in chunked(pairs, BATCH):
        scores(tokenizer, model, batch).tolist()
    return (time.perf_counter() - start) / len(questions)


run(main)
