import json
import subprocess
import sys

import pytest
import torch

from kgstore.errors import ModelError
from reasoning import Reasoner
from reasoning.paper import training
from reasoning.paper.configuration import PaperDescription
from reasoning.presets import load_model

ASKED = "where is t1", ["p1", "p2", "p3", "nowhere known"]
CPU = torch.device("cpu")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_paper_model_learns_from_the_graph_and_takes_the_usual_route(whypath, train, tmp_path):
    model = tmp_path / "model"
    trained = whypath(*train, "--graph-epochs", 12, "--learning-rate", 0.003, "--out", model)
    assert "filtered MRR" in trained.stderr
    evaluated = whypath("evaluate", tmp_path / "dev.jsonl", "--model", model, "--json")
    report = json.loads(evaluated.stdout)
    assert report["accuracy"] >= 0.9
    assert f"Dev accuracy: {report['accuracy']:.1%}" in trained.stdout
    assert report["controls"]["text_alone"]["accuracy"] < 0.6
    assert report["controls"]["rewired"]["accuracy"] < 0.6
    assert report["explanations"]["top_path_is_gold"] == 1

    answer = json.loads(whypath("ask", ASKED[0], *ASKED[1], "--model", model, "--json").stdout)
    for choice in answer["choices"]:
        shares = [path["contribution"] for path in choice["paths"]]
        assert choice["graph_score"] == pytest.approx(sum(shares))
    assert [len(choice["paths"]) for choice in answer["choices"]] == [1, 1, 1, 0]
    reasoner = Reasoner(model=model)
    assert reasoner.ask(*ASKED).as_json() == answer
    assert "<svg" in reasoner.ask(*ASKED).to_html()
    assert reasoner.ask("what?", ["nothing", "unknown"]).best.graph_score == 0


def test_negation_mode_gives_negative_questions_their_own_eta(whypath, train, tmp_path):
    whypath(*train, "--negation-eta", 0.25, "--out", tmp_path / "on")
    whypath(*train, "--no-negation", "--out", tmp_path / "off")
    negative = "where isn't t1", ASKED[1]
    on, off = (Reasoner(model=tmp_path / name) for name in ("on", "off"))
    assert on.ask(*ASKED).choices == off.ask(*ASKED).choices
    assert on.ask(*negative).as_json()["settings"]["eta"] == 0.25
    assert off.ask(*negative).settings.eta is None
    for shifted, plain in zip(on.ask(*negative).choices, off.ask(*negative).choices, strict=True):
        assert shifted.graph_score == pytest.approx(plain.graph_score / 2)
        assert shifted.text_score == pytest.approx(plain.text_score)
    assert on.ask(*negative, eta=0.5).choices == off.ask(*negative).choices
    overridden = Reasoner(model=on.model, negation_eta=0).excluding([])
    assert not any(choice.paths for choice in overridden.ask(*negative).choices)


def test_the_options_are_saved_with_the_weights(whypath, train, tmp_path):
    options = "--composition correlation --bases 3 --one-way-gru --no-attention --no-wikipedia"
    whypath(*train, *options.split(), "--out", tmp_path / "model")
    saved = load_model(tmp_path / "model", CPU).description.configuration
    assert (saved.composition, saved.bases, saved.scored_paths) == ("correlation", 3, 1)
    assert not (saved.bidirectional or saved.attention or saved.wikipedia)
    assert saved.negation_eta in training.NEGATION_ETAS

    description = tmp_path / "model" / "model.json"
    intact = description.read_text()
    for old, new, message in [
        ('"compgcn"', '"gat"', "is damaged"),
        ('"attention"', '"attension"', "is damaged"),
        ('"compgcn"', '"gcn"', "do not fit"),
    ]:
        description.write_text(intact.replace(old, new))
        with pytest.raises(ModelError, match=message):
            load_model(tmp_path / "model", CPU)


def test_a_stopped_run_resumes_to_the_same_weights(whypath, train, tmp_path, monkeypatch):
    whypath(*train, "--out", tmp_path / "whole")
    collate, steps = training.collate, iter(range(7))  # an epoch, its dev questions, and two more

    def stopping(*arguments):
        if next(steps, None) is None:
            raise KeyboardInterrupt
        return collate(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(training, "collate", stopping)
        whypath(*train, "--out", tmp_path / "resumed", status=1)
    refusal = whypath(*train, "--no-attention", "--out", tmp_path / "resumed", status=1)
    assert "made with other attention" in refusal.stderr
    assert "resuming after step" in whypath(*train, "--out", tmp_path / "resumed").stderr
    assert contents(tmp_path / "resumed") == contents(tmp_path / "whole")


def test_a_default_models_adapter_can_be_borrowed(whypath, train, tmp_path, tiny_model):
    whypath(*train[:-2], "--from", tiny_model, "--out", tmp_path / "model")
    assert PaperDescription.read(tmp_path / "model").configuration.shuffled_share > 0
    lender, question = Reasoner(model=tiny_model).model, Reasoner(model=tiny_model).ask(*ASKED)
    [s] = load_model(tmp_path / "model", CPU).vectors([question.evidence.question])
    [expected] = lender.text.score([question.evidence.question])
    assert torch.allclose(lender.text.head(s)[:, 0], expected[: len(s)], atol=1e-4)
    again = [*train[:-2], "--from", tmp_path / "model", "--out", tmp_path / "other"]
    assert "of the preset 'paper'" in whypath(*again, status=1).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--one-way-gru", "--one-way-gru needs --preset paper"),
        ("--preset paper --worlds 3", "--worlds is for the default preset"),
        ("--preset paper --from default --tuning full", "Leave out --encoder and --tuning"),
        ("--preset paper --text-epochs 2", "needs --tuning"),
        ("--preset paper --graph-epochs 0", "at least one epoch"),
        ("--preset paper --convolution gcn --composition product", "is for CompGCN"),
        ("--preset paper --no-negation --negation-eta 0", "needs negation mode"),
    ],
)
def test_options_that_would_be_ignored_are_refused(whypath, options, message):
    result = whypath("train", "a", "--dev", "b", "--out", "c", *options.split(), status=2)
    assert message in result.stderr


def test_the_default_preset_imports_neither_transformers_nor_pytorch_geometric():
    code = "import sys, cli.main, reasoning.reasoner, reasoning.training.job; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "reasoning.graph.compgcn" in modules
    assert {"transformers", "torch_geometric", "reasoning.paper"}.isdisjoint(modules)
