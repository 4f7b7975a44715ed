import json
import random
import shutil

import pytest
import torch

from kgstore.errors import InputError, ModelError
from reasoning import Reasoner
from reasoning.graph.links import likely_statements
from reasoning.model import Model
from retrieval.question import Question
from tests.graphs import conceptnet_dump, random_facts

GENERAL = [*random_facts(3, concepts=30, facts=70), ("isle", "IsA", "land", 1)]
OWN = [("Zorb", "supplied_by", "c1"), ("Zorb", "partOf", "Quux"), ("Quux", "owner", "c2")]


@pytest.fixture
def reasoner(whypath, tmp_path, tiny_model):
    (tmp_path / "general.csv").write_text(conceptnet_dump(GENERAL))
    (tmp_path / "own.tsv").write_text("".join("\t".join(fact) + "\n" for fact in OWN))
    whypath("load", "conceptnet", tmp_path / "general.csv")
    whypath("load", "triples", tmp_path / "own.tsv")
    return Reasoner(model=tiny_model, device="cpu")


def questions(count):
    rng, names = random.Random(0), [f"c{number}" for number in range(30)]
    for number in range(count):
        about = " and ".join(rng.sample([*names, *["Zorb"] * 9], rng.randint(1, 4)))
        choices = rng.sample([*names, "Quux", "unknown"], rng.randint(2, 7))
        yield Question.of(f"What goes with {about}?", choices, f"q{number}")


def scores(answer):
    ordered = sorted(answer.choices, key=lambda choice: choice.text)
    return [score for c in ordered for score in (c.text_score, c.graph_score)]


def test_scores_add_up_and_every_fact_shown_was_loaded(reasoner):
    loaded, shown = {fact[:3] for fact in GENERAL + OWN}, set()
    for answer in reasoner.answer(questions(30)):
        totals = torch.tensor([c.text_score + c.graph_score for c in answer.choices])
        assert [c.probability for c in answer.choices] == pytest.approx(totals.softmax(0), abs=1e-5)
        assert answer.best is answer.choices[totals.argmax()]
        for choice in answer.choices:
            contributions = [path.contribution for path in choice.paths]
            assert contributions == sorted(contributions, reverse=True)
            assert sum(contributions) == pytest.approx(choice.graph_score)
            shown |= {fact[:3] for path in choice.paths for fact in path.path.facts}
    assert set(OWN) < shown <= loaded


def test_neither_batching_nor_the_order_of_choices_changes_a_score(reasoner):
    alone = Reasoner(model=reasoner.model)
    for question, together in zip(questions(70), reasoner.answer(questions(70)), strict=True):
        assert together.evidence.question.id == question.id
        reversed_alone = alone.ask(question.text, question.choices[::-1])
        assert scores(reversed_alone) == pytest.approx(scores(together), abs=1e-4)


def test_eta_fades_out_either_score(reasoner):
    asked = "What goes with c1?", ["c2", "c3", "c4"]
    both, text, graph = (reasoner.ask(*asked, eta=eta) for eta in (None, 0, 1))
    assert [(c.text_score, 0, []) for c in both.choices] == [
        (c.text_score, c.graph_score, c.paths) for c in text.choices
    ]
    assert [(0, c.graph_score) for c in both.choices] == [
        (c.text_score, c.graph_score) for c in graph.choices
    ]
    assert (text.decided_by, graph.decided_by) == ("text", "graph")
    with pytest.raises(InputError):
        reasoner.ask(*asked, eta=float("nan"))


def test_the_text_score_never_sees_evidence(reasoner):
    asked = "What goes with c1 and Zorb?", ["c2", "c3"]
    full, less = reasoner.ask(*asked), Reasoner(model=reasoner.model, sources=["own"]).ask(*asked)
    assert [c.text_score for c in full.choices] == [c.text_score for c in less.choices]
    assert [c.graph_score for c in full.choices] != [c.graph_score for c in less.choices]


def test_a_choice_without_a_path_says_why(reasoner):
    answer = reasoner.ask("What goes with c1?", ["isle", "unknown"], require_evidence=True)
    assert [c.no_path for c in answer.choices] == ["out of reach", "not in the graph"]
    assert (answer.answer, answer.label, answer.decided_by) == (None, None, "text")
    assert reasoner.ask("Why?", ["c1", "c2"]).choices[0].no_path == "question not in the graph"


def test_a_choice_that_the_question_mentions_still_gets_paths(reasoner):
    answer = reasoner.ask("Is Zorb part of Quux or c1?", ["Quux", "c1"])
    assert all(choice.paths for choice in answer.choices)


def test_repeated_choices_keep_their_places(reasoner):
    first, second, third = reasoner.ask("What goes with c1?", ["c2", "c3", "c2"]).choices
    assert (first.probability, first.paths) == (third.probability, third.paths)
    assert first.probability + second.probability + third.probability == pytest.approx(1)


def test_an_overlong_question_is_refused_and_not_cut(reasoner):
    with pytest.raises(InputError, match="reads at most 512"):
        reasoner.ask("word " * 200, ["a", "b"])


def test_damaged_or_newer_models_are_refused(tmp_path, tiny_model):
    folder, cpu = shutil.copytree(tiny_model, tmp_path / "model"), torch.device("cpu")
    description = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(description | {"adapter_rank": 3}))
    with pytest.raises(ModelError, match="do not fit"):
        Model.load(folder, cpu)
    (folder / "graph.safetensors").write_bytes(b"x")
    with pytest.raises(ModelError, match=r"graph\.safetensors is missing, damaged"):
        Model.load(folder, cpu)
    (folder / "model.json").write_text(json.dumps(description | {"format": 99}))
    with pytest.raises(ModelError, match="Upgrade whypath"):
        Model.load(folder, cpu)
    with pytest.raises(ModelError, match=r"holds no model\.json"):
        Model.load(tmp_path, cpu)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_a_gpu_agrees_with_the_cpu(reasoner, tiny_model):
    on_gpu = Reasoner(model=tiny_model, device="cuda").answer(questions(20))
    for gpu, cpu in zip(on_gpu, reasoner.answer(questions(20)), strict=True):
        expected = [choice.probability for choice in cpu.choices]
        assert [choice.probability for choice in gpu.choices] == pytest.approx(expected, abs=0.03)


def test_preparing_covers_the_statements_of_general_facts_and_changes_no_score(
    reasoner, tiny_model
):
    prepared = Reasoner(model=tiny_model, device="cpu")
    for task in prepared.preparations():
        task()
    asked = [question for question in questions(20) if "Zorb" not in question.text]
    answers = list(prepared.answer(asked))
    for ours, plain in zip(answers, reasoner.answer(asked), strict=True):
        assert scores(ours) == pytest.approx(scores(plain), abs=1e-4)
    likely = likely_statements(prepared.retriever.graph, 1000)
    links = [part for a in answers for part in prepared.model.example(a.evidence).links]
    used = {s for part in links for s in part.statements if s and not {"c1", "c2"} & set(s.split())}
    assert used and used <= set(likely)
    assert not any("Zorb" in statement for statement in likely)
