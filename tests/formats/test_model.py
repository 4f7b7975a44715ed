"""Every later whypath must open `model-2`. Never write it again: add a folder for a new format.

It is a default-preset model with random weights, over the random encoder in its `encoder` folder.
`scores.json` is what it gave when it was saved, on `store-1`.
"""

import json
import shutil
from pathlib import Path

import pytest
import torch

from reasoning import Reasoner, encoder
from reasoning.description import FORMAT

HERE = Path(__file__).parent


def test_the_current_format_has_a_fixture():
    assert (HERE / f"model-{FORMAT}" / "model.json").exists()


def test_it_gives_the_scores_that_it_gave(home, monkeypatch):
    shutil.copytree(HERE / "store-1", home)
    monkeypatch.chdir(HERE / "model-2")
    monkeypatch.setattr(encoder, "matrix_dtype", lambda _: torch.float32)  # on every machine
    reasoner = Reasoner(model=".", exclude_sources=["notes"], device="cpu")  # It needs no parser.
    for case in json.loads(Path("scores.json").read_text(encoding="utf-8")):
        choices = reasoner.ask(case["question"], case["choices"]).choices
        assert [c.text_score for c in choices] == pytest.approx(case["text"], abs=1e-3)
        assert [c.graph_score for c in choices] == pytest.approx(case["graph"], abs=1e-3)
