"""Seconds to retrieve the paths of questions that are made of the graph's best-connected names."""

import random
import time
from statistics import median

from benchmarks.speed.programs import run
from retrieval.knowledge import KnowledgeBase
from retrieval.question import Question

QUESTIONS, CHOICES, HUBS = 20, 5, 30


def main(home, word_counts):
    retriever, rng = KnowledgeBase(home).retriever(), random.Random(0)
    names = retriever.graph.concepts().sort("degree", "key", descending=True)["name"]

    def timed(pool, words):
        drawn = rng.sample(pool, words + CHOICES)
        question = Question.of(", ".join(drawn[:words]) + "?", drawn[words:])
        start = time.perf_counter()
        retriever.retrieve([question])
        return time.perf_counter() - start

    pools = {"others": names.slice(len(names) // 4, 1000), "hubs": names.head(HUBS)}
    timed(pools["others"].to_list(), max(word_counts))  # Loads the kernel and the lemmas.
    times = {
        kind: [timed(pool.to_list(), words) for words in word_counts for _ in range(QUESTIONS)]
        for kind, pool in pools.items()
    }
    return {kind: {"median": median(each), "worst": max(each)} for kind, each in times.items()}


run(main)
