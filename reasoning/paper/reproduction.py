"""Reproducing the results table: every run that is still missing, and then the table."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import torch

from kgstore.atomic_write import replacing
from kgstore.facts import Kind
from kgstore.loading import LoadJob
from kgstore.readers.triples import TriplesReader
from kgstore.servers import Servers
from reasoning.paper.experiments import Experiment, Result, Study
from reasoning.paper.results_table import markdown, plot
from reasoning.question_files import read_questions
from retrieval.knowledge import KnowledgeBase

TABLE, PLOT = "table.md", "table.svg"


def reproduce(experiments: Sequence[Experiment], wanted: Sequence[str], work: Path) -> str:
    """Do the unfinished runs, or only the `wanted` rows', and rewrite the table after each."""
    for experiment in experiments:
        if experiment.result() is None and (experiment.name in wanted or not wanted):
            experiment.run()
            _report(experiments, work)
    return _report(experiments, work)


def gold_study(folder: Path, work: Path, device: torch.device) -> Study:
    """The questions in `folder`, over its facts alone, which are loaded into a home in `work`."""
    splits = {
        name: list(read_questions(folder / f"{name}.jsonl", labelled=True))
        for name in ("train", "dev")
    }
    knowledge = KnowledgeBase(work / "gold-home", Servers())
    knowledge.load(LoadJob("facts", Kind.USER, [str(folder / "facts.tsv")], TriplesReader()))
    return Study(splits, knowledge, knowledge.retriever(), work, device)


def _report(experiments: Sequence[Experiment], work: Path) -> str:
    results: dict[str, dict[int, Result]] = defaultdict(dict)
    for experiment in experiments:
        if result := experiment.result():
            results[experiment.name][experiment.configuration.seed] = result
    table = markdown(results)
    with replacing(work / TABLE) as scratch:
        scratch.write_text(table, encoding="utf-8")
    plot(results, work / PLOT)
    return table
