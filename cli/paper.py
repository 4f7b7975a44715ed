"""The options that `train` takes for the `paper` preset."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from cli import options

if TYPE_CHECKING:
    from reasoning.paper.configuration import Configuration

_OPTIONS: dict[str, tuple[str, dict[str, Any], str]] = {
    "tuning": (
        "--tuning",
        {"type": click.Choice(["frozen", "adapter", "full"])},
        "What is trained of the encoder.  [default: frozen]",
    ),
    "word_vectors": (
        "--word-vectors",
        {"type": options.FILE, "metavar": "FILE"},
        "Start TransE from GloVe or Numberbatch.",
    ),
    "transe_epochs": ("--transe-epochs", {"type": click.IntRange(0)}, "[default: 20]"),
    "convolution": (
        "--convolution",
        {"type": click.Choice(["compgcn", "gcn", "rgcn"])},
        "[default: compgcn]",
    ),
    "composition": (
        "--composition",
        {"type": click.Choice(["product", "subtraction", "correlation"])},
        "[default: product]",
    ),
    "bases": ("--bases", {"type": click.IntRange(1, 100)}, "Mix relations from this many bases."),
    "bidirectional": ("--one-way-gru", {"flag_value": False}, "Read paths only forward."),
    "attention": ("--no-attention", {"flag_value": False}, "Take the mean of a pair's paths."),
    "wikipedia": ("--no-wikipedia", {"flag_value": False}, "Use no fact from a text."),
    "negation": ("--no-negation", {"flag_value": False}, "Switch negation mode off."),
    "negation_eta": (
        "--negation-eta",
        {"type": click.FloatRange(0, 1)},
        "The eta for negative questions.  [default: fitted on --dev]",
    ),
    "scored_paths": (
        "--scored-paths",
        {"type": click.IntRange(0, 1000)},
        "Each choice's cheapest paths that are read.  [default: 5]",
    ),
    "batch": ("--batch", {"type": click.IntRange(1)}, "[default: 32]"),
    "learning_rate": (
        "--learning-rate",
        {"type": click.FloatRange(0, 1, min_open=True)},
        "[default: 0.0005]",
    ),
    "text_noise": (
        "--text-noise",
        {"type": click.FloatRange(0, 1)},
        "The share of questions whose vectors are shuffled.  [default: 0.15 if tuned]",
    ),
}

paper_options = options.together(
    *(
        options.remembered(flag, name, default=None, help=f"paper: {text}", **settings)
        for name, (flag, settings, text) in _OPTIONS.items()
    )
)


def refuse_paper_options() -> None:
    for name in options.given(*_OPTIONS):
        raise click.UsageError(f"{_OPTIONS[name][0]} needs --preset paper.")


def configuration(
    adapting: bool,
    text_encoder: str | None,
    text_epochs: int | None,
    graph_epochs: int,
    seed: int,
    **others: Any,
) -> Configuration:
    """What `paper_options` and `train`'s own options ask for."""
    given = options.given(*_OPTIONS)
    given.pop("word_vectors", None)
    tuning = given.pop("tuning", "frozen")
    clashes = {
        f"--{name.replace('_', '-')} is for the default preset.": value is not None
        for name, value in others.items()
    } | {
        "--from takes that model's encoder as it is. Leave out --encoder and --tuning.": adapting
        and (text_encoder or tuning != "frozen"),
        "--text-epochs needs --tuning adapter or full.": text_epochs and tuning == "frozen",
        "Training needs at least one epoch.": graph_epochs == 0
        or (text_epochs == 0 and tuning != "frozen"),
        "--composition is for CompGCN.": "composition" in given
        and given.get("convolution", "compgcn") != "compgcn",
        "--bases is for CompGCN and R-GCN.": "bases" in given and given.get("convolution") == "gcn",
        "--negation-eta needs negation mode.": "negation_eta" in given and "negation" in given,
    }
    for message in filter(clashes.get, clashes):
        raise click.UsageError(message)
    from reasoning.paper.configuration import Configuration
    from reasoning.paper.encoders import TextSide, pinned

    side = TextSide(pinned(text_encoder) if text_encoder else TextSide.encoder, tuning)
    given["text_epochs"] = text_epochs or Configuration.text_epochs
    return Configuration(side, epochs=graph_epochs, seed=seed, **given)
