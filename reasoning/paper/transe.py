"""Pre-training TransE (Bordes et al. 2013) on the loaded facts."""

from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import torch
import torch.nn.functional as F
from torch import Tensor
from xxhash import xxh3_128_hexdigest

from kgstore.cache import cached, checksum_of
from kgstore.facts import ID_SEPARATOR, Kind, fold
from kgstore.files import reading
from kgstore.memory import starter_facts
from kgstore.progress import log, progress
from kgstore.store import Graph, GraphStore
from kgstore.tables import tidy_facts
from reasoning.geometric import TransE
from reasoning.names import relation_phrase
from reasoning.paper.embeddings import WIDTH, Embeddings, Table, concept_codes, relation_codes
from reasoning.paper.word_vectors import name_vectors

BATCH = 4096
MIN_STEPS = 20  # in an epoch, so that a small graph is learned too
LEARNING_RATE = 0.05
MARGIN = 0.5
HELD_OUT = 1000  # facts, or a twentieth of them if that is fewer
RANKED_AT_ONCE = 100


class Pretraining(NamedTuple):
    embeddings: Embeddings
    filtered_mrr: float | None  # None if the graph is too small to hold facts out


def pretrained(
    store: GraphStore, graph: Graph, epochs: int, words: Path | None, cache: Path
) -> Pretraining:
    """TransE for the graph's stated facts. It is seeded, and kept in `cache` for later runs."""
    start = None
    if words:
        with reading(words):
            start = checksum_of(words)
    settings = graph.version, epochs, start, BATCH, LEARNING_RATE, MARGIN
    parts = cached(
        cache / xxh3_128_hexdigest(repr(settings).encode()),
        lambda: _pretrain(_stated_facts(store, graph), epochs, words),
    )
    ranks = parts["ranks"]
    mrr = float((1 / ranks).mean()) if len(ranks) else None
    if mrr is not None:
        log.info("TransE: filtered MRR %.3f on %d held-out facts.", mrr, len(ranks) // 2)
    return Pretraining(Embeddings.of(parts), mrr)


@torch.no_grad()
def filtered_ranks(concepts: Tensor, relations: Tensor, asked: Tensor, facts: Tensor) -> Tensor:
    """The rank of each asked fact's tail, and then of each head, among all the concepts.

    Facts are rows of head, relation and tail. A concept that makes another of the `facts` is no
    rival, and a tie counts against. `concepts` are unit vectors. PyTorch Geometric's own test does
    not filter, and ranks only tails.
    """
    ranks = []
    for given, sought, sign in (0, 2, 1), (2, 0, -1):
        prompts = facts[:, given] * len(relations) + facts[:, 1]
        for part in asked.split(RANKED_AT_ONCE):
            nearness = (concepts[part[:, given]] + sign * relations[part[:, 1]]) @ concepts.T
            own = nearness.gather(1, part[:, sought, None])
            alike = (part[:, given] * len(relations) + part[:, 1])[:, None] == prompts
            rows, others = alike.nonzero().T
            nearness[rows, facts[others, sought]] = -torch.inf
            ranks.append(1 + (nearness >= own).sum(1))
    return torch.cat(ranks)


def _stated_facts(store: GraphStore, graph: Graph) -> pl.DataFrame:
    """Extracted facts are left out: in the paper, what only Wikipedia supplies starts at random."""
    columns = ["head_key", "relation", "tail_key"]
    tables = [
        (store.facts(s) if s.origin else tidy_facts([starter_facts()], Counter())).select(columns)
        for s in graph.sources
        if s.kind != Kind.EXTRACTED
    ]
    facts = pl.concat([pl.DataFrame(schema=dict.fromkeys(columns, pl.String)), *tables])
    folded = {name: fold(name) for name in facts["relation"].unique()}
    return facts.with_columns(folded=pl.col("relation").replace(folded))


def _pretrain(table: pl.DataFrame, epochs: int, words: Path | None) -> dict[str, Any]:
    keys = pl.concat([table["head_key"], table["tail_key"]]).unique().sort()
    names = table.unique("folded", keep="first").sort("folded")
    columns = [
        keys.search_sorted(table["head_key"]),
        names["folded"].search_sorted(table["folded"]),
        keys.search_sorted(table["tail_key"]),
    ]
    numbers = pl.DataFrame(dict(zip("hrt", columns, strict=True))).unique().sort("h", "r", "t")
    facts = torch.from_numpy(numbers.to_numpy().astype(np.int64))

    torch.manual_seed(0)
    model = TransE(len(keys), len(names), WIDTH, MARGIN, p_norm=2, sparse=True)
    concepts, relations = model.node_emb.weight.data, model.rel_emb.weight.data
    F.normalize(concepts, out=concepts)
    if words:
        phrases = [key.partition(ID_SEPARATOR)[0] for key in keys]
        phrases += map(relation_phrase, names["relation"])
        starts = F.normalize(torch.from_numpy(name_vectors(words, phrases, WIDTH)))
        for own, start in (concepts, starts[: len(keys)]), (relations, starts[len(keys) :]):
            own[start.any(1)] = start[start.any(1)]
        log.info("TransE: %s has %d of %d names.", words, starts.any(1).sum(), len(phrases))

    taught, held_out = _split(facts[torch.randperm(len(facts))])
    _fit(model, taught, epochs)
    concepts, rng = F.normalize(concepts), np.random.default_rng(0)
    embeddings = Embeddings(
        Table.of(concept_codes(keys), concepts.numpy(), rng),
        Table.of(relation_codes(names["relation"]), relations.numpy(), rng),
    )
    ranks = filtered_ranks(concepts, relations, held_out, facts)
    return embeddings.arrays() | {"ranks": ranks.numpy()}


def _split(shuffled: Tensor) -> tuple[Tensor, Tensor]:
    """Facts to train on, and others to rank, whose concepts and relations the first ones hold."""
    count = min(HELD_OUT, len(shuffled) // 20)
    drawn, rest = shuffled[:count], shuffled[count:]
    fair = torch.isin(drawn[:, ::2], rest[:, ::2]).all(1) & torch.isin(drawn[:, 1], rest[:, 1])
    return torch.cat([rest, drawn[~fair]]), drawn[fair]


def _fit(model: TransE, facts: Tensor, epochs: int) -> None:
    """Sparse Adagrad: the shared loop's dense Adam would go through every concept at each step."""
    optimizer = torch.optim.Adagrad(model.parameters(), LEARNING_RATE)
    size = min(BATCH, 2 + len(facts) // MIN_STEPS)
    unchecked = torch.sparse.check_sparse_tensor_invariants(False)  # Unless told, Adagrad warns.
    with unchecked, progress("TransE", epochs, "epoch") as bar:
        for _ in range(epochs if len(facts) else 0):
            for batch in facts[torch.randperm(len(facts))].split(size):
                optimizer.zero_grad()
                model.loss(*batch.T).backward()
                optimizer.step()
            bar.update()
