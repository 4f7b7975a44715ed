import gzip

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from kgstore.errors import InputError
from kgstore.manifest import Selection
from reasoning.paper.embeddings import concept_codes
from reasoning.paper.transe import filtered_ranks, pretrained
from reasoning.paper.word_vectors import name_vectors
from retrieval.knowledge import KnowledgeBase


def pretrain(tmp_path, epochs, words=None):
    knowledge = KnowledgeBase()
    return pretrained(knowledge.store, knowledge.graph(Selection()), epochs, words, tmp_path / "c")


def test_filtered_ranks_equal_a_count_by_distance():
    torch.manual_seed(0)
    concepts, relations = F.normalize(torch.randn(12, 5)), torch.randn(2, 5)
    facts = torch.stack([torch.randint(size, (90,)) for size in (12, 2, 12)], 1).unique(dim=0)
    known = set(map(tuple, facts.tolist()))

    def distance(head, relation, tail):
        return (concepts[head] + relations[relation] - concepts[tail]).norm()

    expected = []
    for end in 2, 0:
        for fact in facts[::5].tolist():
            rivals = {(*fact[:end], other, *fact[end + 1 :]) for other in range(12)} - known
            expected.append(1 + sum(distance(*rival) <= distance(*fact) for rival in rivals))
    assert filtered_ranks(concepts, relations, facts[::5], facts).tolist() == expected


def test_transe_learns_to_rank_held_out_facts(whypath, tmp_path):
    """Each of 20 teams has 10 members, who all use the team's own 3 tools."""
    rows = [f"m{m}\tuses\tk{m % 20}x{tool}\n" for m in range(200) for tool in range(3)]
    (tmp_path / "teams.tsv").write_text("head\trelation\ttail\n" + "".join(rows))
    whypath("load", "triples", tmp_path / "teams.tsv")
    assert pretrain(tmp_path, 0).filtered_mrr < 0.1
    assert pretrain(tmp_path, 20).filtered_mrr > 0.5


def test_transe_starts_from_word_vectors_and_unknown_concepts_at_random(tmp_path):
    (tmp_path / "glove.txt").write_text("milk 3 0\nHoney 0 2\n. . . 1 1\nhoney 9 9\n")
    table = pretrain(tmp_path, 0, tmp_path / "glove.txt").embeddings.concepts
    rows = table.rows(concept_codes(["milk", "honey", "snarfle", "glorp"]))
    assert np.allclose(table.vectors[rows[:2], :3], [[10, 0, 0], [0, 10, 0]])
    assert len(table.codes) <= rows[2] != rows[3] >= len(table.codes)


def test_numberbatch_has_a_header_and_phrases_and_is_narrowed(tmp_path):
    lines = "4 3\n/c/en/ice_cream 0 0 2\n/c/en/ice 4 0 0\n/c/en/tea 2 0 0\n/c/fr/thé 0 1 0\n"
    (tmp_path / "numberbatch.txt.gz").write_bytes(gzip.compress(lines.encode()))
    vectors = name_vectors(tmp_path / "numberbatch.txt.gz", ["ice cream", "ice tea", "thé"], 2)
    assert np.allclose(vectors @ vectors.T, np.diag([4, 9, 0]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("tea 1 2\nmilk 1\n", "line 2: expected a word and 2 numbers"),
        ("tea 1 2\nmilk 1 x\n", "line 2"),
        ("milk nan 1\n", "line 1"),
        ("milk,1,2\n", "line 1"),
        ("lait 1 2\n", "none of its words"),
    ],
)
def test_bad_word_vectors_are_refused_by_line(tmp_path, content, message):
    (tmp_path / "words.txt").write_text(content)
    with pytest.raises(InputError, match=message):
        name_vectors(tmp_path / "words.txt", ["milk"], 2)
