"""Commands for experiments: fetching the benchmarks, and the baseline that a model must beat."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cli import options
from cli.files import DESTINATION, STANDARD, check_destinations, save
from cli.output import print_json, printable
from cli.questions import counted, labelled_questions, labels_option

if TYPE_CHECKING:
    from reasoning.significance import Accuracy
    from retrieval.evidence import Evidence
    from retrieval.question import Question

knowledge_options = options.together(
    options.encoding_option, options.budget_options, options.reading_options
)


@click.command()
@click.argument("name", type=click.Choice(["commonsenseqa", "openbookqa"], case_sensitive=False))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--from",
    "origins",
    multiple=True,
    metavar="FILE|DIR|URL",
    help="A copy to use in place of the publisher's. May be repeated.",
)
def download(name: str, folder: Path, origins: tuple[str, ...]) -> None:
    """Fetch a benchmark's questions into a folder, and check their checksums.

    \b
    whypath download commonsenseqa csqa
    whypath download openbookqa obqa --from OpenBookQA-V1-Sep2018.zip
    """
    from kgstore.progress import log
    from reasoning import question_sets

    wanted = question_sets.QUESTION_SETS[name]
    for path in question_sets.download(wanted, folder, origins):
        click.echo(printable(str(path)))
    log.info("%s", wanted.credit)


@click.group()
def counter() -> None:
    """Train and score a baseline that only counts relation paths.

    \b
    whypath counter train train.jsonl --dev dev.jsonl --out counter.json
    whypath counter score test.jsonl --counter counter.json
    whypath evaluate test.jsonl --counter counter.json
    """


@counter.command()
@click.argument("file", type=options.FILE)
@click.option("--dev", type=options.FILE, required=True, help="Questions that pick the penalty.")
@click.option("--out", type=DESTINATION, metavar="FILE", required=True, help="For the weights.")
@knowledge_options
def train(file: Path, dev: Path, out: Path) -> None:
    """Fit a weight to each pattern of relations. No encoder is loaded.

    \b
    whypath counter train train.jsonl --dev dev.jsonl --out counter.json
    """
    from kgstore.progress import log
    from reasoning.baselines.counter import train_counter
    from reasoning.significance import accuracy_of

    if file == dev == STANDARD:
        raise click.UsageError("Only one of FILE and --dev can be standard input.")
    check_destinations(out, inputs=(file, dev))
    questions, dev_questions = labelled_questions(file), labelled_questions(dev)
    retriever = options.knowledge().retriever(options.selection(), options.budget())

    def evidence(of: list[Question]) -> Iterator[Evidence]:
        return counted(retriever.stream(of), "paths", len(of))

    trained = train_counter(evidence(questions), evidence(dev_questions))
    save(out, trained.to_json())
    result = accuracy_of(list(map(trained.is_right, evidence(dev_questions))))
    log.info("%s patterns. Dev accuracy: %s.", f"{len(trained.weights):,}", _in_words(result))


@counter.command()
@click.argument("file", type=options.FILE)
@click.option(
    "--counter", "weights", type=options.FILE, metavar="FILE", required=True, help="Its weights."
)
@options.json_option
@labels_option
@knowledge_options
def score(file: Path, weights: Path, as_json: bool, labels: Path | None) -> None:
    """Give a counter's accuracy on labelled questions. No encoder is loaded.

    \b
    whypath counter score test.jsonl --counter counter.json
    """
    from reasoning.baselines.counter import PathCounter
    from reasoning.significance import accuracy_of

    trained, questions = PathCounter.read(weights), labelled_questions(file, labels)
    retriever = options.knowledge().retriever(options.selection(), options.budget())
    evidence = counted(retriever.stream(questions), "paths", len(questions))
    result = accuracy_of(list(map(trained.is_right, evidence)))
    if as_json:
        return print_json({"questions": len(questions), **vars(result)})
    click.echo(f"Accuracy on {len(questions):,} questions: {_in_words(result)}.")


def _in_words(result: Accuracy) -> str:
    return "{:.1%} (95% interval {:.1%} to {:.1%})".format(result.accuracy, *result.interval)


COMMANDS = [download, counter]
