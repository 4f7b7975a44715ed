import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from reasoning.answer import Scored, Settings
from reasoning.evaluation import cause_of_error
from reasoning.rewiring import with_shuffled_relations
from reasoning.significance import accuracy_of, compare
from retrieval.knowledge import KnowledgeBase
from retrieval.question import Question
from tests.graphs import put, random_facts
from tests.places import load_places


def test_the_interval_and_the_paired_test_match_their_formulas():
    assert accuracy_of([True] * 81 + [False] * 182).interval == pytest.approx(
        (0.2553, 0.3662), abs=1e-4
    )
    model = [True] * 30 + [True] * 7 + [False] + [False] * 2
    control = [True] * 30 + [False] * 7 + [True] + [False] * 2
    result = compare(model, control)
    assert (result.accuracy, result.gain) == (31 / 40, 6 / 40)
    assert (result.model_only, result.control_only) == (7, 1)
    assert result.p_value == pytest.approx(2 * (1 + 8) / 2**8)
    assert compare(model, model).p_value == 1


@pytest.mark.parametrize(
    ("text", "negative"),
    [
        *[(t, True) for t in ("What is NOT wet?", "Who can't fly?", "It won’t", "I cannot see")],
        *[(t, False) for t in ("Where is nothing?", "Tie a knot", "Notice what?", "An ant's leg")],
    ],
)
def test_negative_questions(text, negative):
    assert Question.of(text, ["not this", "that"]).negative == negative


@pytest.mark.parametrize(
    ("key", "text_scores", "to_hive", "cause"),
    [
        (0, [0, 0, 0], 2.0, None),
        (1, [0, 0, 0], 2.0, "wrong_path"),
        (2, [0, 0, 0], 2.0, "no_path"),
        (1, [5, 0, 0], 0.5, "text"),
        (1, [0, 0, 5], 0.5, "text"),
    ],
)
def test_the_cause_of_an_error(key, text_scores, to_hive, cause):
    knowledge = KnowledgeBase()
    put(knowledge.store, "facts", [("bee", "In", "hive"), ("bee", "In", "nest")])
    question = replace(Question.of("bee?", ["hive", "nest", "oak"]), answer=key)
    [evidence] = knowledge.retriever().retrieve([question])
    scored = Scored(evidence, np.array(text_scores, float), np.array([to_hive, 1.0]))
    assert cause_of_error(scored.answer(Settings(), {})) == cause


def test_shuffling_moves_relations_within_a_source_and_nothing_else():
    knowledge = KnowledgeBase()
    put(knowledge.store, "a", random_facts(1))
    put(knowledge.store, "b", [(h, r.lower(), t) for h, r, t, _ in random_facts(2)])
    [evidence] = knowledge.retriever().retrieve([Question.of("c1 or c2?", ["c3", "c4", "c5"])])
    before, after = evidence.subgraph, with_shuffled_relations(evidence).subgraph
    assert [p.concepts for p in after.paths()] == [p.concepts for p in before.paths()]
    for part in lambda f: (f.source, f.relation), lambda f: f._replace(relation=""):
        assert Counter(map(part, after.facts)) == Counter(map(part, before.facts))
    moved = sum(a != b for a, b in zip(after.facts, before.facts, strict=True))
    assert moved > len(before.facts) / 2
    assert with_shuffled_relations(evidence).subgraph.facts == after.facts


def test_the_report_agrees_with_the_answers(whypath, tmp_path, tiny_model):
    _, dev = load_places(whypath, tmp_path)
    dev.write_text(dev.read_text().replace("where is", "where isn't", 10))
    keys = [json.loads(line)["answer"] for line in dev.read_text().splitlines()]

    def marks(*options):
        lines = whypath("answer", dev, "--model", tiny_model, *options).stdout.splitlines()
        return [json.loads(line)["answer"] == key for line, key in zip(lines, keys, strict=True)]

    report = json.loads(whypath("evaluate", dev, "--model", tiny_model, "--json").stdout)
    model, alone = marks(), {"text_alone": marks("--eta", 0), "graph_alone": marks("--eta", 1)}
    for results, count in (report, 32), (report["negative"], 10):
        assert (results["questions"], results["accuracy"]) == (count, sum(model[:count]) / count)
        assert list(results["controls"]) == [*alone, "shuffled_relations", "rewired"]
        for name, control in alone.items():
            expected = vars(compare(model[:count], control[:count]))
            assert results["controls"][name] == json.loads(json.dumps(expected))
    assert sum(report["errors"].values()) == model.count(False)

    shown = whypath("evaluate", dev, "--model", tiny_model, "--quick").stdout
    assert "10 negative" in shown
    assert "wrong path preferred" in shown
    assert f"p = {report['controls']['text_alone']['p_value']:.3f}" in shown
    assert "rewired" not in shown
