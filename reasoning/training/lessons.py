"""Generated episodes, with their evidence retrieved as any user's would be."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kgstore.cores import CORES
from kgstore.facts import Kind
from kgstore.manifest import Source
from kgstore.memory import graph_of
from kgstore.paths import PathBudget
from kgstore.progress import progress
from reasoning.batching import Example, to_example
from reasoning.episodes.generator import generate
from reasoning.episodes.vocabulary import Split
from reasoning.graph.links import numbered
from retrieval.lexicon import Lexicon
from retrieval.question import Question
from retrieval.retriever import Retriever
from retrieval.workers import open_workers

BUDGET = PathBudget(paths=4)  # The search from a specific concept widens this.
OTHER_PATHS = 8  # for each drill; the rest would take most of the time, and teach little
WORLDS_PER_TASK = 50
WORLDS_PER_PROCESS = 200  # Fewer do not repay its start.


@dataclass(frozen=True)
class Lesson:
    """An episode's evidence, with what each path should count for."""

    sort: str
    question: Question
    example: Example
    verdicts: NDArray[np.int64]  # [paths], and
    asked: NDArray[np.bool_]  # [paths, 3], as `Episode.judge` gives them


def prepare_lessons(split: Split, worlds: int, seed: int, drills: bool = False) -> list[Lesson]:
    return list(stream_lessons(split, worlds, seed, drills))


def stream_lessons(split: Split, worlds: int, seed: int, drills: bool = False) -> Iterator[Lesson]:
    """The lessons of this many worlds, the same on any number of cores.

    Drills keep only a few of their paths.
    """
    sizes = [min(WORLDS_PER_TASK, worlds - done) for done in range(0, worlds, WORLDS_PER_TASK)]
    with (
        open_workers(max(1, min(CORES, worlds // WORLDS_PER_PROCESS))) as workers,
        progress("episodes", worlds, "world") as bar,
    ):
        tasks = (
            workers.executor.submit(_task, split, size, seed + (number << 33), drills)
            for number, size in enumerate(sizes)
        )
        for size, task in zip(sizes, workers.kept_busy(tasks), strict=True):
            yield from task.result()
            bar.update(size)


def _task(split: Split, worlds: int, seed: int, drills: bool) -> list[Lesson]:
    rng = np.random.default_rng(seed)
    return [_thinned(one, rng) if drills else one for one in _lessons(split, worlds, seed, drills)]


def _lessons(split: Split, worlds: int, seed: int, drills: bool) -> Iterator[Lesson]:
    for world, episodes in generate(split, worlds, seed, drills=drills):
        facts = pl.DataFrame(list(world.facts), ["head", "relation", "tail"], orient="row")
        graph = graph_of({Source("world", Kind.USER): facts})
        found = Retriever(graph, Lexicon.of(graph), BUDGET).retrieve([e.question for e in episodes])
        for episode, evidence in zip(episodes, found, strict=True):
            judged = [episode.judge(path, world) for path in evidence.subgraph.paths()]
            if any(verdict for verdict, _ in judged) or (
                judged and episode.question.answer is None
            ):
                verdicts, asked = map(np.array, zip(*judged, strict=True))
                yield Lesson(episode.sort, episode.question, to_example(evidence), verdicts, asked)


def _thinned(lesson: Lesson, rng: np.random.Generator) -> Lesson:
    """Keep the relevant paths, and mostly those others that are easy to mistake for them."""
    example, wording, relevant = lesson.example, lesson.example.wording, lesson.verdicts != 0
    assert wording
    relations = wording.steps[..., 0]
    used = relations >= 0
    likeness = np.mean(np.isin(relations, relations[relevant]), axis=1, where=used)
    priority = 9 * relevant + likeness - 0.1 * used.sum(axis=1) + 0.7 * rng.random(len(relevant))
    kept = np.sort(np.argsort(-priority)[: relevant.sum() + OTHER_PATHS])
    wording = replace(
        wording,
        anchors=wording.anchors[kept],
        steps=wording.steps[kept],
        priors=wording.priors[kept],
        signs=wording.signs[kept],
        groups=numbered(wording.groups[kept]),
    )
    example = Example(
        example.choices, example.path_choices[kept], example.routes[kept], [], wording
    )
    return replace(
        lesson, example=example, verdicts=lesson.verdicts[kept], asked=lesson.asked[kept]
    )
