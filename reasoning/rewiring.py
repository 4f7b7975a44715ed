"""Controls that keep what the graph looks like, and lose what it says."""

import random
from collections import defaultdict
from dataclasses import replace

import polars as pl

from kgstore.manifest import Source
from kgstore.memory import graph_of, starter_facts
from kgstore.tables import FACT_SCHEMA
from retrieval.evidence import Evidence
from retrieval.knowledge import KnowledgeBase
from retrieval.retriever import Retriever

TAIL = ["tail", "tail_concept", "tail_id"]


def rewired(knowledge: KnowledgeBase, retriever: Retriever, seed: int = 0) -> Retriever:
    """A retriever over the same facts, with each source's tails dealt out again at random.

    Concepts keep their degrees, but for the few facts that become loops or repeats. Grounding is
    unchanged, and no sentences are searched.
    """
    tables: dict[Source, pl.DataFrame] = {}
    for source in retriever.graph.sources:
        facts = knowledge.store.facts(source) if source.origin else starter_facts()
        facts = facts.select(name for name in FACT_SCHEMA if name in facts.columns)
        tails = facts.select(name for name in TAIL if name in facts.columns)
        tables[source] = facts.with_columns(tails.sample(fraction=1, shuffle=True, seed=seed))
    return Retriever(graph_of(tables), retriever.lexicon, retriever.budget)


def with_shuffled_relations(evidence: Evidence, seed: int = 0) -> Evidence:
    """The very same paths, with the relations dealt out again among each source's facts.

    The deal depends on this question alone, so the order of a file does not change it.
    """
    facts = evidence.subgraph.facts
    decks: dict[str, list[str]] = defaultdict(list)
    for fact in facts:
        decks[fact.source].append(fact.relation)
    rng = random.Random(f"{seed} {evidence.question.text}")
    for deck in decks.values():
        rng.shuffle(deck)
    dealt = [fact._replace(relation=decks[fact.source].pop()) for fact in facts]
    return replace(evidence, subgraph=replace(evidence.subgraph, facts=dealt))
