import json
from dataclasses import replace

import numpy as np
import pytest

from reasoning.baselines.counter import PathCounter, train_counter
from reasoning.question_files import read_questions
from reasoning.rewiring import with_shuffled_relations
from retrieval.knowledge import KnowledgeBase
from retrieval.question import Question
from tests.graphs import put
from tests.places import load_places


def test_a_counter_is_trained_scored_and_compared(whypath, tmp_path, tiny_model):
    train, dev = load_places(whypath, tmp_path)
    out = tmp_path / "counter.json"
    notice = whypath("counter", "train", train, "--dev", dev, "--out", out).stderr
    assert "Dev accuracy: 100.0%" in notice
    weights = PathCounter.read(out).weights
    assert weights["→AtLocation",] > 0 > weights["→Antonym",]
    score = json.loads(whypath("counter", "score", dev, "--counter", out, "--json").stdout)
    assert (score["questions"], score["accuracy"]) == (32, 1)
    options = "--counter", out, "--model", tiny_model, "--quick", "--json"
    report = json.loads(whypath("evaluate", dev, *options).stdout)
    control = report["controls"]["path_counter"]
    assert (control["interval"], control["model_only"]) == (score["interval"], 0)
    assert control["gain"] == pytest.approx(report["accuracy"] - 1)


def test_a_score_is_the_weighted_log_counts_of_its_patterns():
    knowledge = KnowledgeBase()
    facts = [("bee", "In", "hive"), ("bee", "In", "nest"), ("wax", "Of", "hive")]
    put(knowledge.store, "facts", [*facts, ("wax", "Of", "nest")])
    [evidence] = knowledge.retriever().retrieve([Question.of("bee?", ["hive", "oak", "wax"])])
    weights = {("→In",): 1.0, ("←In",): 1e6, ("→In", "←Of"): 10.0, ("*", "←Of"): 100.0}
    assert PathCounter(weights).scores(evidence) == pytest.approx([np.log(2), 0, 110 * np.log(3)])


@pytest.fixture
def trained(whypath, tmp_path):
    """A counter, and the evidence of its dev questions."""
    files = load_places(whypath, tmp_path)
    retriever = KnowledgeBase().retriever()
    train, dev = (retriever.retrieve(list(read_questions(f, labelled=True))) for f in files)
    return train_counter(train, dev), dev


def test_shuffled_relations_leave_it_nothing(trained):
    counter, dev = trained
    assert counter.accuracy(dev) == 1
    assert counter.accuracy(map(with_shuffled_relations, dev)) < 0.6


def test_beside_a_text_model_it_counts_as_far_as_the_dev_questions_bear_it_out(trained):
    counter, dev = trained
    rng = np.random.default_rng(0)
    noise = [rng.normal(size=len(item.question.choices)) for item in dev]
    assert counter.beside(dev, noise).accuracy(dev, noise) == 1
    others = [replace(e, question=replace(e.question, answer=e.question.answer - 1)) for e in dev]
    assert max(map(abs, counter.beside(others, noise).weights.values())) < 0.01


@pytest.mark.parametrize(
    "content", ["", "[]", '{"format": 1}', '{"format": 1, "path_counter": [1]}']
)
def test_another_file_is_not_a_counter(whypath, tmp_path, content):
    (tmp_path / "c.json").write_text(content)
    result = whypath("counter", "score", "q.jsonl", "--counter", tmp_path / "c.json", status=1)
    assert "c.json is not a path counter" in result.stderr


def test_questions_without_paths_train_nothing(whypath, tmp_path):
    _, dev = load_places(whypath, tmp_path)
    line = json.dumps({"question": "Why?", "choices": ["x", "y"], "answer": "A"})
    command = "counter", "train", "-", "--dev", dev, "--out", tmp_path / "c.json"
    assert "Too few training questions" in whypath(*command, stdin=line, status=1).stderr
    assert not (tmp_path / "c.json").exists()
