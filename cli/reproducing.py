"""The command that reproduces the results table."""

from pathlib import Path

import click

from cli import options
from cli.questions import labelled_questions
from cli.training import device_option


@click.command()
@click.argument("file", type=options.FILE)
@click.option("--dev", type=options.FILE, required=True, help="Questions that pick the weights.")
@click.option("--test", type=options.FILE, required=True, help="Questions that pick nothing.")
@click.option(
    "--work", type=options.FILE, metavar="DIR", required=True, help="For caches and results."
)
@click.option(
    "--from",
    "lender",
    metavar="DIR|default",
    default="default",
    show_default=True,
    help="The model whose encoder gives the vectors, with its adapter and without.",
)
@click.option(
    "--gold-paths",
    type=options.FILE,
    metavar="DIR",
    help="Also measure explanations, on this folder's facts.tsv, train.jsonl and dev.jsonl.",
)
@click.option("--gold-encoder", metavar="NAME|DIR", help="[default: all-MiniLM-L6-v2]")
@click.option("--graph-epochs", type=click.IntRange(1), default=1, show_default=True)
@click.option("--seeds", type=click.IntRange(1, 100), default=3, show_default=True)
@click.option("--run", "wanted", multiple=True, metavar="NAME", help="Do only this run, for now.")
@options.encoding_option
@device_option
@options.budget_options
@options.reading_options
def reproduce(
    file: Path,
    dev: Path,
    test: Path,
    work: Path,
    lender: str,
    gold_paths: Path | None,
    gold_encoder: str | None,
    graph_epochs: int,
    seeds: int,
    wanted: tuple[str, ...],
) -> None:
    """Train the paper preset with each ablation, and print the table of results and controls.

    The table and its plot are also kept in --work. If it is stopped, the same command resumes it.

    \b
    whypath reproduce ihtrain.jsonl --dev ihdev.jsonl --test ihtest.jsonl --work table
    """
    files = {"train": file, "dev": dev, "test": test}
    splits = {name: labelled_questions(path) for name, path in files.items()}
    from reasoning.description import model_folder
    from reasoning.devices import choose_device
    from reasoning.paper import experiments, reproduction
    from reasoning.paper.encoders import TextSide, pinned
    from reasoning.paper.training import borrow
    from reasoning.pretrained import MINILM

    device, knowledge = choose_device(*options.given("device").values()), options.knowledge()
    retriever = knowledge.retriever(options.selection(), options.budget())
    study = experiments.Study(splits, knowledge, retriever, work, device)
    plan = experiments.accuracy_experiments(study, *borrow(model_folder(lender)), graph_epochs)
    if gold_paths:
        side = TextSide(pinned(gold_encoder) if gold_encoder else MINILM)
        gold = reproduction.gold_study(gold_paths, work, device)
        plan += experiments.gold_experiments(gold, side)
    names = [experiment.name for experiment in plan]
    for name in set(wanted).difference(names):
        raise click.UsageError(f"There is no run {name!r}. Choose from: {', '.join(names)}.")
    click.echo(reproduction.reproduce(experiments.seeded(plan, seeds), wanted, work), nl=False)


COMMANDS = [reproduce]
