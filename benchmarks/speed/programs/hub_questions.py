"""Seconds to retrieve the paths of questions that are made of the graph's best-connected names."""

import random
import time
from statistics import median

from benchmarks.speed.programs import run
from retrieval.knowledge import KnowledgeBase
from retrieval.question import Question

QUESTIONS, WORDS, CHOICES, HUBS = 20, 12, 5, 30


def main(home):
    retriever, rng = KnowledgeBase(home).retriever(), random.Random(0)
    names = retriever.graph.concepts().sort("degree", "key", descending=True)["name"]

    def timed(pool):
        drawn = rng.sample(pool, WORDS + CHOICES)
        question = Question.of(", ".join(drawn[:WORDS]) + "?", drawn[WORDS:])
        start = time.perf_counter()
        retriever.retrieve([question])
        return time.perf_counter() - start

    pools = {"others": names.slice(len(names) // 4, 1000), "hubs": names.head(HUBS)}
    timed(pools["others"].to_list())  # Loads the compiled kernel and the lemmas.
    times = {
        kind: [timed(pool.to_list()) for _ in range(QUESTIONS)] for kind, pool in pools.items()
    }
    return {kind: {"median": median(each), "worst": max(each)} for kind, each in times.items()}


run(main)
