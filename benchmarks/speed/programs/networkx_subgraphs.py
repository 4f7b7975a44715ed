"""Seconds for one question's subgraphs by the method of MHGRN (Feng et al., 2020).

A choice's subgraph has the grounded concepts, each common neighbour of two of them, and all facts
among those. Grounding and building the graph are not timed. The peers run this in a pool, so the
time is divided by the number of cores.
"""

import gc
import time
from itertools import combinations, product
from pathlib import Path

import networkx as nx

from benchmarks.speed.programs import run
from kgstore.cores import CORES
from reasoning.question_files import read_questions
from retrieval.grounding import ground, ground_choice
from retrieval.knowledge import KnowledgeBase


def subgraph(grounded, facts, links):
    concepts = set(grounded)
    for one, other in combinations(grounded, 2):
        concepts |= set(links[one]) & set(links[other])
    return [
        (head, relation, tail)
        for head, tail in product(concepts, repeat=2)
        if facts.has_edge(head, tail)
        for relation in facts[head][tail]
    ]


def main(home, file):
    retriever = KnowledgeBase(home).retriever()
    index, lexicon = retriever.graph.index, retriever.lexicon
    facts, links = nx.MultiDiGraph(), nx.Graph(index.ends.tolist())
    for (head, tail), label in zip(index.ends.tolist(), index.fact_labels.tolist(), strict=True):
        facts.add_edge(head, tail, label)
    numbers = {key: number for number, key in enumerate(index.concepts["key"])}
    questions = list(read_questions(Path(file)))
    choices = [
        {numbers[c.key] for c in ground(q.text, lexicon).concepts + grounding.concepts}
        for q in questions
        for grounding in (ground_choice(choice, lexicon) for choice in q.distinct_choices)
    ]
    gc.freeze()
    start = time.perf_counter()
    for grounded in choices:
        subgraph(grounded, facts, links)
    return (time.perf_counter() - start) / len(questions) / CORES


run(main)
