"""A whole training run: its stages in order, and the model that it leaves."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import safetensors.torch
import torch

from kgstore.errors import InputError
from kgstore.progress import log
from reasoning.description import (
    GRAPH_WEIGHTS,
    RERANKER_WEIGHTS,
    SHIPPED,
    Described,
    Description,
    check_vacant,
    serialized,
)
from reasoning.model import Model
from reasoning.pretrained import Pretrained
from reasoning.training.averaging import average_text
from reasoning.training.graph_stage import Dataset, calibrate, train_graph
from reasoning.training.lessons import prepare_lessons
from reasoning.training.loop import Run
from reasoning.training.objectives import accuracy
from reasoning.training.reader_stage import train_reader
from reasoning.training.rerank_stage import train_reranker
from reasoning.training.text_stage import train_text
from retrieval.question import Question
from retrieval.retriever import Retriever

CHECKPOINTS = "whypath-checkpoints"
NEW_TEXT_EPOCHS = 5
DROPOUT = 0.15
NEW_READER_WORLDS = 4000
REPLAY_WORLDS = 150


@dataclass(frozen=True)
class Recipe:
    starts: Sequence[Path] = ()  # a model to adapt, and others to average its text adapter with
    text_encoder: str | None = None
    name_encoder: str | None = None
    text_epochs: int | None = None  # by default, none when adapting
    graph_epochs: int = 4
    worlds: int | None = None  # of episodes; by default, a trained reader is taken over
    rerank_worlds: int = 0
    dropout: float | None = None  # in the encoder, while an adapter is trained
    seed: int = 0


@dataclass(frozen=True)
class Outcome:
    description: Described
    text_accuracy: float  # both on the dev questions
    accuracy: float


def train(
    questions: Sequence[Question],
    dev: Sequence[Question],
    retriever: Retriever,
    out: Path,
    recipe: Recipe,
    device: torch.device,
) -> Outcome:
    """Train a model into `out`. After a kill, the same call goes on to the very same weights."""
    check_vacant(out)
    torch.manual_seed(recipe.seed)
    model, has_reader = _starting_model(recipe, device)
    adapting = bool(recipe.starts)
    text_epochs = (
        recipe.text_epochs if recipe.text_epochs is not None else 0 if adapting else NEW_TEXT_EPOCHS
    )
    worlds = recipe.worlds if recipe.worlds is not None else 0 if has_reader else NEW_READER_WORLDS
    dropout = DROPOUT if recipe.dropout is None else recipe.dropout
    identity = {
        "training questions": questions_digest(questions),
        "dev questions": questions_digest(dev),
        "starting weights": str([Description.read(folder).hash for folder in recipe.starts]),
        "encoders": str([model.description.text_encoder, model.description.name_encoder]),
        "seed": str(recipe.seed),
        "dropout": str(dropout),
    }

    def run(name: str, rate: float, decay: float, **settings: object) -> Run:
        identity.update({key.replace("_", " "): str(value) for key, value in settings.items()})
        checkpoint = out / CHECKPOINTS / f"{name}.safetensors"
        return Run(name, checkpoint, dict(identity), rate, decay, recipe.seed)

    (out / CHECKPOINTS).mkdir(parents=True, exist_ok=True)
    taught = questions if recipe.graph_epochs else ()  # what the graph stage learns from
    text_run = run("text", 4e-4, 0.01, text_epochs=text_epochs)
    if text_epochs:
        model.text.encoder.dropout = dropout
        unseen = train_text(model.text, questions, dev, text_run, text_epochs)
    else:
        unseen = model.description.text_scale * model.text.score(taught)
    if worlds:
        train_reader(model, run("reader", 1e-3 if adapting else 3e-3, 0.01, worlds=worlds), worlds)
    if recipe.rerank_worlds:
        reranker = model.trainable_reranker()
        reranker.encoder.dropout = dropout
        rerank_run = run("reranker", 5e-4, 0.01, rerank_worlds=recipe.rerank_worlds)
        rerank_run = replace(rerank_run, measure="likelihood")
        train_reranker(reranker, rerank_run, recipe.rerank_worlds)
        model.reranker_weights = serialized(reranker.state_dict(), torch.float16)

    train_set = Dataset.of(taught, retriever, unseen)
    dev_set = Dataset.of(dev, retriever, model.text.score(dev))
    if any(len(example.path_choices) for example in train_set.examples):
        reads = any(example.wording for example in train_set.examples)
        replay = (
            prepare_lessons(
                "train", min(REPLAY_WORLDS, len(questions)), recipe.seed + 1, drills=True
            )
            if reads
            else []
        )
        knowledge = (retriever.version, retriever.budget)
        graph_run = run("graph", 3e-3, 0.1, knowledge=knowledge, graph_epochs=recipe.graph_epochs)
        graph_run = replace(graph_run, measure="likelihood")
        train_graph(model, train_set, dev_set, graph_run, recipe.graph_epochs, replay)
        if reads and model.reranker_weights:
            _keep_reranker_if_it_helps(model, dev_set)
    elif taught:
        log.info("No training question has a path, so the graph model learns nothing from them.")

    fitted = calibrate(model, dev_set)
    entry = {
        "questions": len(questions),
        "dev_questions": len(dev),
        "sources": {source.name: source.facts for source in retriever.graph.sources},
        "knowledge_version": retriever.version,
        "averaged_with": [Description.read(folder).training for folder in recipe.starts[1:]],
        "text_epochs": text_epochs,
        "graph_epochs": recipe.graph_epochs,
        "worlds": worlds,
        "rerank_worlds": recipe.rerank_worlds,
        "dropout": dropout,
        "seed": recipe.seed,
    }
    model.description = replace(model.description, training=[*model.description.training, entry])
    if text_epochs or taught or len(recipe.starts) != 1:  # Else they are as they were calibrated.
        scales = fitted.text_scale, fitted.link_scale
        model.description = replace(model.description, text_scale=scales[0], link_scale=scales[1])
    model.save(out)
    shutil.rmtree(out / CHECKPOINTS)
    return Outcome(
        model.description, accuracy(dev_set.text_scores, dev), accuracy(fitted.scores, dev)
    )


def _keep_reranker_if_it_helps(model: Model, dev: Dataset) -> None:
    """A reader that has learned these very relations may be better, and is quicker, by itself."""
    if calibrate(model, dev, rerank=False).likelihood > calibrate(model, dev).likelihood:
        log.info("The dev questions are answered better without the reranker, so it is left out.")
        model.reranker_weights = None


def _starting_model(recipe: Recipe, device: torch.device) -> tuple[Model, bool]:
    """The model to train, and whether its path reader is already trained."""
    if recipe.starts:
        if recipe.text_encoder or recipe.name_encoder:
            raise InputError("A model keeps its encoders. Leave out --from to choose others.")
        model = Model.load(recipe.starts[0], device, trainable=True)
        if recipe.starts[1:]:
            model.text.load_state_dict(average_text(recipe.starts))
        return model, True
    description = Description()
    if recipe.text_encoder:
        description = replace(description, text_encoder=Pretrained(recipe.text_encoder).pinned())
    if recipe.name_encoder:
        description = replace(description, name_encoder=Pretrained(recipe.name_encoder).pinned())
    model = Model(description, device)
    # The reader and the reranker learn from episodes alone, so a new model need not repeat that.
    shipped = Description.read(SHIPPED)
    if not (recipe.rerank_worlds or recipe.text_encoder):
        model.reranker_weights = shipped.weights(SHIPPED, RERANKER_WEIGHTS)
    if recipe.worlds or recipe.name_encoder:
        return model, False
    weights = safetensors.torch.load(shipped.weights(SHIPPED, GRAPH_WEIGHTS))
    model.graph.load_state_dict(
        {k: v for k, v in weights.items() if k.startswith("reader.")}, strict=False
    )
    return model, True


def questions_digest(questions: Sequence[Question]) -> str:
    content = repr([(q.text, q.choices, q.answer) for q in questions])
    return hashlib.sha256(content.encode()).hexdigest()
