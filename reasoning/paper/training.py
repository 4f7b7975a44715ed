"""Training a `paper` model: TransE, the encoder's vectors, the network, and negation mode."""

import random
import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import torch
from torch import Tensor, nn

from kgstore.progress import progress
from reasoning.answer import Settings
from reasoning.description import TEXT_WEIGHTS, Description, check_vacant
from reasoning.paper.batching import Example, collate, to_example
from reasoning.paper.configuration import Configuration, PaperDescription
from reasoning.paper.embeddings import Embeddings
from reasoning.paper.encoders import TextSide
from reasoning.paper.model import PaperModel
from reasoning.paper.transe import pretrained
from reasoning.paper.vectors import ChoiceVectors
from reasoning.training.job import CHECKPOINTS, Outcome, questions_digest
from reasoning.training.loop import Run, bucketed, fit
from reasoning.training.objectives import accuracy, choice_loss
from retrieval.knowledge import KnowledgeBase
from retrieval.question import Question
from retrieval.retriever import CHUNK, Retriever, chunked

NEGATION_ETAS = (0.5, 0.4, 0.3, 0.2, 0.1, 0.0)  # from the trained balance to the text alone


def train(
    questions: Sequence[Question],
    dev: Sequence[Question],
    knowledge: KnowledgeBase,
    retriever: Retriever,
    out: Path,
    configuration: Configuration,
    device: torch.device,
    start: Path | None = None,
    word_vectors: Path | None = None,
) -> Outcome:
    """Train a model into `out`. After a kill, the same call goes on to the very same weights.

    `start` is a `default` model, whose tuned encoder takes the place of the configuration's.
    """
    check_vacant(out)
    side, weights = borrow(start) if start else (configuration.text, b"")
    configuration = replace(configuration, text=side)
    checkpoints, cache = out / CHECKPOINTS, knowledge.home / "cache"
    checkpoints.mkdir(parents=True, exist_ok=True)
    identity = {
        "training questions": questions_digest(questions),
        "dev questions": questions_digest(dev),
    }
    embeddings, mrr = pretrained(
        knowledge.store,
        retriever.graph,
        configuration.transe_epochs,
        word_vectors,
        cache / "transe",
    )
    if side.tuning in ("adapter", "full"):
        from reasoning.paper.tuning import tuned_weights

        epochs, seed = configuration.text_epochs, configuration.seed
        own = identity | {"encoder": repr(side), "text epochs": str(epochs), "seed": str(seed)}
        run = Run("text", checkpoints / "text.safetensors", own, 0.0, 0.01, seed)
        weights = tuned_weights(side, questions, dev, run, epochs, device)

    examples = []
    with progress("evidence", len(questions) + len(dev), "question") as bar:
        for evidence in retriever.stream([*questions, *dev]):
            examples.append(to_example(evidence, configuration))
            bar.update()
    taught, held_out = examples[: len(questions)], examples[len(questions) :]
    vectors = ChoiceVectors(side, weights, device, cache / "vectors")
    identity["knowledge"] = repr((retriever.version, retriever.budget, mrr))
    checkpoint = checkpoints / "graph.safetensors"
    model = fit_model(
        configuration, embeddings, vectors, taught, held_out, checkpoint, identity, device
    )
    entry = {
        "questions": len(questions),
        "dev_questions": len(dev),
        "sources": {source.name: source.facts for source in retriever.graph.sources},
        "knowledge_version": retriever.version,
        "word_vectors": word_vectors.name if word_vectors else None,
        "transe_filtered_mrr": mrr,
    }
    model.description = replace(model.description, training=[entry])
    model.save(out)
    shutil.rmtree(checkpoints)
    text, graph = split_scores(model, held_out)
    final = balanced(text, graph, dev, model.negation_eta)
    return Outcome(model.description, accuracy(text, dev), accuracy(final, dev))


def borrow(folder: Path) -> tuple[TextSide, bytes]:
    """A `default` model's encoder, and its adapter's weights."""
    lender = Description.read(folder)
    side = TextSide(lender.text_encoder, "borrowed", lender.adapter_rank, lender.adapter_layers)
    return side, lender.weights(folder, TEXT_WEIGHTS)


def fit_model(
    configuration: Configuration,
    embeddings: Embeddings,
    vectors: ChoiceVectors,
    examples: Sequence[Example],
    dev: Sequence[Example],
    checkpoint: Path,
    identity: dict[str, str],
    device: torch.device,
) -> PaperModel:
    """Train the network on frozen vectors, and fit the negative questions' eta."""
    questions, dev_questions = [e.question for e in examples], [e.question for e in dev]
    known = vectors([*questions, *dev_questions])[: len(questions)]
    torch.manual_seed(configuration.seed)
    description = PaperDescription(configuration=configuration, text_width=known[0].shape[1])
    model = PaperModel(description, embeddings, vectors, device)
    model.network.standardize(torch.cat(known))

    def loss(batch: list[int], _: int) -> Tensor:
        # A tuned encoder is right on nearly all of its own training questions, which would leave
        # the graph nothing to learn. Dealing some questions' vectors out again makes it fallible.
        dealt = (torch.rand(len(batch)) < configuration.shuffled_share).tolist()
        rows = [known[n] for n in batch]
        s = [r[torch.randperm(len(r))] if deal else r for r, deal in zip(rows, dealt, strict=True)]
        graph = collate([examples[n] for n in batch], embeddings, device)
        scores = model.network(torch.cat(s).to(device), graph).split([len(r) for r in rows])
        return choice_loss(_padded(scores), [questions[n] for n in batch])

    def quality() -> float:
        return accuracy(torch.add(*split_scores(model, dev)), dev_questions)

    settings = {name.replace("_", " "): str(value) for name, value in asdict(configuration).items()}
    identity = identity | settings | {"encoder weights": vectors.identity}
    run = Run("graph", checkpoint, identity, configuration.learning_rate, 0.0, configuration.seed)
    rng, epochs = random.Random(configuration.seed), range(configuration.epochs)
    plan = [bucketed([0] * len(examples), configuration.batch, rng) for _ in epochs]
    fit(model.network, run, plan, loss, quality)
    if configuration.negation and configuration.negation_eta is None:
        fitted = replace(configuration, negation_eta=_likeliest_eta(model, dev))
        model.description = replace(description, configuration=fitted)
    return model


@torch.no_grad()
def split_scores(model: PaperModel, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
    """The text scores and the graph scores, each as [questions, most choices]."""
    text, whole = [], []
    for chunk in chunked(examples, CHUNK):
        rows = model.vectors([example.question for example in chunk])
        s, sizes = torch.cat(rows).to(model.device), [len(row) for row in rows]
        text += model.network(s).cpu().split(sizes)
        whole += model.network(s, collate(chunk, model.embeddings, model.device)).cpu().split(sizes)
    return _padded(text), _padded(whole) - _padded(text)


def balanced(
    text: Tensor, graph: Tensor, questions: Sequence[Question], negation_eta: float | None
) -> Tensor:
    """The scores that answers are given by, with negation mode if it has an eta."""
    etas = [negation_eta if question.negative else None for question in questions]
    weights = torch.tensor([Settings(eta).weights for eta in etas])
    return weights[:, :1] * text + weights[:, 1:] * graph


def _likeliest_eta(model: PaperModel, dev: Sequence[Example]) -> float:
    negative = [example for example in dev if example.question.negative]
    if not negative:
        return NEGATION_ETAS[0]
    questions, (text, graph) = [e.question for e in negative], split_scores(model, negative)
    return min(
        NEGATION_ETAS,
        key=lambda eta: choice_loss(balanced(text, graph, questions, eta), questions).item(),
    )


def _padded(rows: Sequence[Tensor]) -> Tensor:
    return nn.utils.rnn.pad_sequence(list(rows), batch_first=True)
