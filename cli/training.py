"""The commands that make models and their training data."""

from pathlib import Path
from typing import Any

import click

from cli import options, paper
from cli.output import printable
from cli.questions import labelled_questions

device_option = options.remembered("--device", help="auto, cpu, cuda or cuda:N.  [default: auto]")


@click.command()
@click.argument("files", nargs=-1, required=True, type=options.FILE)
@click.option(
    "--dev", type=options.FILE, required=True, help="Questions that pick the best weights."
)
@click.option(
    "--out", type=options.FILE, metavar="DIR", required=True, help="Where the model goes."
)
@click.option(
    "--preset", type=click.Choice(["default", "paper"]), default="default", show_default=True
)
@click.option(
    "--from",
    "starts",
    metavar="DIR|default",
    multiple=True,
    help="Adapt this model, or for paper, take its encoder. Repeat it to average text adapters.",
)
@click.option("--encoder", "text_encoder", metavar="NAME|DIR", help="[default: RoBERTa-large]")
@click.option("--name-encoder", metavar="NAME|DIR", help="[default: all-MiniLM-L6-v2]")
@click.option("--text-epochs", type=click.IntRange(0), help="[default: 5, or 0 with --from]")
@click.option("--graph-epochs", type=click.IntRange(0), default=4, show_default=True)
@click.option("--worlds", type=click.IntRange(1), help="Train the path reader on this many worlds.")
@click.option("--rerank-worlds", type=click.IntRange(1), help="And the reranker on this many.")
@click.option("--dropout", type=click.FloatRange(0, 0.5), help="In the encoder.  [default: 0.15]")
@click.option("--seed", type=click.IntRange(0, 2**32), default=0, show_default=True)
@paper.paper_options
@options.encoding_option
@device_option
@options.budget_options
@options.reading_options
def train(
    files: tuple[Path, ...],
    dev: Path,
    out: Path,
    preset: str,
    starts: tuple[str, ...],
    **settings: Any,
) -> None:
    """Train a model on labelled questions and the loaded knowledge.

    If it is stopped, the same command resumes it.

    \b
    whypath train train.jsonl --dev dev.jsonl --from default --out my-model
    whypath train train.jsonl --dev dev.jsonl --preset paper --convolution gcn --out ablation
    """
    if preset == "paper":
        if starts[1:]:
            raise click.UsageError("--preset paper takes one --from.")
        configuration = paper.configuration(bool(starts), **settings)
    else:
        paper.refuse_paper_options()
    questions = [question for file in files for question in labelled_questions(file)]
    dev_questions = labelled_questions(dev)
    from reasoning.description import model_folder
    from reasoning.devices import choose_device
    from reasoning.training import job, team

    device = choose_device(options.given("device").get("device", "auto"))
    knowledge, folders = options.knowledge(), list(map(model_folder, starts))
    retriever = knowledge.retriever(options.selection(), options.budget())
    with team.joined(out, device) as own:
        if preset == "paper":
            from reasoning.paper import training

            words = options.given("word_vectors").get("word_vectors")
            outcome = training.train(
                questions,
                dev_questions,
                knowledge,
                retriever,
                own,
                configuration,
                device,
                folders[0] if folders else None,
                words,
            )
        else:
            recipe = job.Recipe(folders, **settings)
            outcome = job.train(questions, dev_questions, retriever, own, recipe, device)
    if own != out:  # The first of torchrun's processes reports.
        return
    accuracies = f"{outcome.accuracy:.1%}, against {outcome.text_accuracy:.1%} for the text alone"
    click.echo(printable(f"Saved the model in {out}. Dev accuracy: {accuracies}."))


@click.command()
@click.argument("folder", type=options.FILE)
@click.option(
    "--split", type=click.Choice(["train", "dev", "test"]), default="test", show_default=True
)
@click.option("--worlds", type=click.IntRange(1, 10_000), default=60, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
def episodes(folder: Path, split: Any, worlds: int, seed: int) -> None:
    """Write an invented graph, and questions that only it can answer.

    The test split has domains and phrasings that the shipped model was not trained on.

    \b
    whypath episodes held-out
    whypath load triples held-out/facts.tsv
    whypath evaluate held-out/two-hops.jsonl
    """
    from reasoning.episodes.files import write_episodes

    for path, count in write_episodes(folder, split, worlds, seed).items():
        click.echo(printable(f"{path}: {count:,}"))
