"""`retrieve` over several processes or a cluster, whose workers each open the knowledge."""

from collections.abc import Iterable, Iterator
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import orjson

from kgstore.cores import CORES
from kgstore.errors import StoreError, WhypathError
from kgstore.manifest import Selection
from kgstore.paths import PathBudget
from kgstore.servers import Servers
from retrieval.evidence import Evidence
from retrieval.knowledge import KnowledgeBase
from retrieval.question import Question
from retrieval.retriever import CHUNK, Retriever, chunked
from retrieval.workers import CLUSTER, open_workers

WORTH_A_PROCESS = 1500  # questions
MAX_PROCESSES = 8  # More would wait for the one that prints.


@dataclass(frozen=True)
class Record:
    """An `Evidence` that a worker has already written out."""

    text: bytes

    def as_json(self) -> orjson.Fragment:
        return orjson.Fragment(self.text)


@dataclass(frozen=True)
class _Reading:
    """All that a worker needs to open the caller's retriever."""

    home: Path
    servers: Servers
    parser: str
    selection: Selection
    budget: PathBudget
    version: str


def retrieve_all(
    knowledge: KnowledgeBase,
    selection: Selection,
    budget: PathBudget,
    questions: Iterable[Question],
    total: int = 0,
) -> Iterator[Evidence | Record]:
    """Each question's evidence, in order and in level memory.

    The work goes to the cluster if there is one, and else to the cores if the `total` is large.
    """
    retriever = knowledge.retriever(selection, budget)  # This also builds what workers will read.
    processes = min(CORES, MAX_PROCESSES, total // WORTH_A_PROCESS)
    if processes < 2 and not CLUSTER.get():
        return retriever.stream(questions)
    selection = Selection(tuple(selection.only), tuple(selection.excluded))
    reading = _Reading(
        knowledge.home, knowledge.servers, knowledge.parser, selection, budget, retriever.version
    )
    return _shared_out(reading, questions, processes)


def _shared_out(
    reading: _Reading, questions: Iterable[Question], processes: int
) -> Iterator[Record]:
    with open_workers(processes) as workers:
        tasks = (workers.executor.submit(_records, reading, c) for c in chunked(questions, CHUNK))
        try:
            for task in workers.kept_busy(tasks):
                yield from task.result()
        except BrokenProcessPool:
            raise WhypathError(
                "A worker was killed, perhaps for want of memory. Free some, and run it again."
            ) from None


def _records(reading: _Reading, questions: list[Question]) -> list[Record]:
    return [Record(orjson.dumps(e.as_json())) for e in _retriever(reading).retrieve(questions)]


@lru_cache(maxsize=1)
def _retriever(reading: _Reading) -> Retriever:
    knowledge = KnowledgeBase(reading.home, reading.servers)
    knowledge.parser = reading.parser
    retriever = knowledge.retriever(reading.selection, reading.budget)
    if retriever.version != reading.version:
        raise StoreError(
            f"{knowledge.store.location} holds other knowledge than the command began with. Mount "
            "or copy the home folder to the same path on every node, and load nothing meanwhile."
        )
    return retriever
