import numpy as np
import pytest
import torch

from reasoning import Reasoner
from reasoning.batching import to_example
from reasoning.description import serialized
from reasoning.model import Model
from reasoning.training.lessons import prepare_lessons
from reasoning.training.rerank_stage import Exercise, exercise_loss
from retrieval.question import Question

FACTS = """head\trelation\ttail
Pump Forty Two\tsuppliedBy\tAcme
Globex\towns\tAcme
Pump Forty Two\ttested_by\tInitech
"""
QUESTION = Question.of("Who owns the supplier of Pump Forty Two?", ["Globex", "Initech"])


@pytest.fixture
def model(tiny_model):
    model = Model.load(tiny_model, torch.device("cpu"), trainable=True)
    reranker = model.trainable_reranker()
    torch.manual_seed(0)
    for parameter in reranker.parameters():
        torch.nn.init.normal_(parameter, std=0.1)
    model.reranker_weights = serialized(reranker.state_dict())
    return model


@pytest.fixture
def reasoner(whypath, tmp_path, model):
    (tmp_path / "facts.tsv").write_text(FACTS)
    whypath("load", "triples", tmp_path / "facts.tsv")
    return Reasoner(model=model)


def wording_of(reasoner, question):
    return to_example(reasoner.retriever.retrieve([question])[0]).wording


def test_each_step_points_at_its_start_and_at_the_end_that_it_reaches(reasoner, model):
    reranker = model.trainable_reranker()
    prompt = reranker.prompt(wording_of(reasoner, QUESTION), np.arange(2))

    def upto(text):
        return reranker.encoder.tokenizer.encode(f"Q: who owns the supplier of{text}").ids[:-1]

    owns, supplied, tested = " X? A: A owns B.", " A supplied by B.", " A tested by B."
    assert prompt.ids == upto(owns + supplied + tested)
    start, marker = len(upto("")), len(upto(" X? A:"))
    ends = [len(upto(text)) - 2 for text in (owns + supplied, owns + supplied + tested)]
    walked = [prompt.matches[steps[steps >= 0]].tolist() for steps in prompt.steps]
    assert walked == [[[start, ends[0], 1], [start, marker, 2]], [[start, ends[1], 0]]]


def test_of_too_many_relations_those_of_the_first_paths_are_read(reasoner, model, monkeypatch):
    monkeypatch.setattr("reasoning.graph.reranker.RELATIONS", 2)
    reranker, wording = model.trainable_reranker(), wording_of(reasoner, QUESTION)
    for order in ([0, 1], [1, 0]):
        read = reranker.prompt(wording, np.array(order)).read
        assert np.flatnonzero(read).tolist() == order[:1]
    scores = [choice.graph_score for choice in next(reasoner.answer([QUESTION])).choices]
    assert scores.count(0) == 1


def test_a_long_question_leaves_room_for_relations(reasoner, model):
    question = Question.of("Pump Forty Two " + "is big and " * 100, QUESTION.choices)
    reranker = model.trainable_reranker()
    prompt = reranker.prompt(wording_of(reasoner, question), np.arange(2))
    assert len(prompt.ids) <= reranker.encoder.max_tokens
    assert prompt.read.all()


def test_scores_do_not_depend_on_the_batch(model):
    examples = [lesson.example for lesson in prepare_lessons("dev", 1, 0)]
    together = model.contributions(examples)
    for example, contributions in zip(examples, together, strict=True):
        assert model.contributions([example])[0] == pytest.approx(contributions, abs=1e-3)
    assert any(contributions.any() for contributions in together)


@pytest.mark.parametrize("seed", range(2))
def test_a_chain_is_right_just_if_all_of_its_matches_are_asked(model, seed):
    reranker = model.trainable_reranker()
    for lesson in prepare_lessons("train", 2, seed):
        exercise = Exercise.of(lesson, reranker)
        steps = exercise.prompt.steps
        whole = np.all(exercise.asked[steps], axis=1, where=steps >= 0)
        assert whole.tolist() == (exercise.verdicts != 0).tolist()


def test_training_lowers_the_loss(model):
    model.reranker_weights = None
    reranker = model.trainable_reranker()
    exercises = [Exercise.of(lesson, reranker) for lesson in prepare_lessons("dev", 1, 0)[:6]]
    optimizer, losses = torch.optim.Adam(reranker.parameters(), 1e-2), []
    for _ in range(30):
        optimizer.zero_grad()
        losses.append(exercise_loss(reranker, exercises))
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < losses[0] / 2


def test_the_reranker_is_saved_and_changes_the_answer(reasoner, model, tmp_path, tiny_model):
    (tmp_path / "model").mkdir()
    model.save(tmp_path / "model")

    def score(folder):
        answer = Reasoner(model=folder).ask("Who tests Pump Forty Two?", ["Acme", "Initech"])
        return answer.choices[1].graph_score

    assert score(tmp_path / "model") == pytest.approx(score(model), abs=0.02)
    assert score(tmp_path / "model") != pytest.approx(score(tiny_model), abs=0.02)
