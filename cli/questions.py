"""Reading a command's questions, and showing its progress through them."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from cli import options
from cli.files import STANDARD, rereadable
from cli.output import printable
from kgstore.errors import InputError

if TYPE_CHECKING:
    from retrieval.question import Question

Item = TypeVar("Item")

labels_option = click.option(
    "--labels",
    type=options.FILE,
    metavar="FILE",
    help="The answers, one a line, if they are kept apart.",
)


def labelled_questions(file: Path, labels: Path | None = None) -> list[Question]:
    from reasoning.question_files import read_questions

    with _files(file, labels) as (path, keys):
        return list(read_questions(path, keys, labelled=True))


@contextmanager
def streamed_questions(
    file: Path, labels: Path | None = None, labelled: bool = False
) -> Iterator[tuple[Iterable[Question], int]]:
    """A file's questions and their number, after a first pass that finds any bad line."""
    from reasoning.question_files import read_questions

    with _files(file, labels) as (path, keys):
        total = sum(1 for _ in read_questions(path))
        try:
            questions = list(read_questions(path, keys, labelled=True)) if labelled else None
        except InputError as error:  # The questions are sound, so the answers are at fault.
            raise InputError(f"{error} To go on without answers, give --unlabelled.") from error
        yield questions or read_questions(path), total


def counted(
    items: Iterable[Item], label: str, total: int, printing: bool = False
) -> Iterator[Item]:
    """One item for each question, under a progress bar. With `printing`, it makes way for each."""
    from kgstore.progress import progress

    with progress(printable(label), total, "question") as bar:
        for item in items:
            if printing and sys.stdout.isatty():
                bar.clear()
            yield item
            bar.update()


def name_of(file: Path) -> str:
    return "standard input" if file == STANDARD else file.name


@contextmanager
def _files(file: Path, labels: Path | None) -> Iterator[tuple[Path, Path | None]]:
    if file == labels == STANDARD:
        raise click.UsageError("Only one of FILE and --labels can be standard input.")
    with rereadable(file) as path, rereadable(labels) if labels else nullcontext() as keys:
        yield path, keys
