import runpy
import sys
from pathlib import Path

import pytest

from tests.places import load_places

EXAMPLE = Path(__file__).parents[2] / "examples" / "train_gnn.py"


def test_the_example_learns_which_relation_answers(whypath, tmp_path, monkeypatch, capsys):
    def run(*folders):
        monkeypatch.setattr(sys, "argv", ["train_gnn.py", *(str(tmp_path / f) for f in folders)])
        runpy.run_path(str(EXAMPLE), run_name="__main__")

    for file in load_places(whypath, tmp_path, 240):
        whypath("retrieve", file, "--subgraphs", tmp_path / file.stem, "--hops", 1)
    run("train", "dev")
    assert capsys.readouterr().out.splitlines()[-1] == "Epoch 3: dev accuracy 100.0%"

    _, dev = load_places(whypath, tmp_path, 40)
    whypath("retrieve", dev, "--subgraphs", tmp_path / "other")
    with pytest.raises(SystemExit):
        run("train", "other")
    assert "different knowledge" in capsys.readouterr().err
