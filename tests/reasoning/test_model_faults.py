"""Damaged or mismatched parts of a model, and a disk that fills during training."""

import json
import resource
import shutil
from contextlib import contextmanager

import pytest
import safetensors.torch
import torch

from reasoning.description import GRAPH_WEIGHTS, TEXT_WEIGHTS, Description
from tests.graphs import conceptnet_dump
from tests.processes import run_apart

ASK = "ask", "Why?", "x", "y", "--model"


@pytest.fixture
def model(tiny_model, tiny_encoder, tmp_path):
    """A copy of the tiny model, with its encoder in `tmp_path`."""
    folder = shutil.copytree(tiny_model, tmp_path / "model")
    record = json.loads((folder / "model.json").read_text())
    record["text_encoder"]["name"] = str(shutil.copytree(tiny_encoder, tmp_path / "encoder"))
    (folder / "model.json").write_text(json.dumps(record))
    return folder


@contextmanager
def files_of_at_most(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_an_encoders_file_that_is_cut_short(whypath, model, tmp_path, name):
    (file := tmp_path / "encoder" / name).write_bytes(file.read_bytes()[:100])
    assert "Restore it" in whypath(*ASK, model, status=1).stderr


@pytest.mark.parametrize("name", [TEXT_WEIGHTS, GRAPH_WEIGHTS])
def test_whole_weights_of_another_shape(whypath, model, name):
    description = Description.read(model)
    files = {file: (model / file).read_bytes() for file in description.sha256}
    other = {key: torch.zeros(3) for key in safetensors.torch.load(files[name])}
    description.write(model, files | {name: safetensors.torch.save(other)})
    assert "do not fit" in whypath(*ASK, model, status=1).stderr


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_training_goes_on_once_a_full_disk_is_freed(whypath, saved, tiny_model, tmp_path, preset):
    facts = [(f"t{n}", "AtLocation", f"p{n % 2}") for n in range(8)]
    whypath("load", "conceptnet", saved("facts.csv", conceptnet_dump(facts)))
    rows = "".join(f"where is t{n},p0,p1,{'AB'[n % 2]}\n" for n in range(8))
    file, out = saved("q.csv", f"question,A,B,answer\n{rows}"), tmp_path / "out"
    command = "train", file, "--dev", file, "--from", tiny_model, "--preset", preset, "--out", out
    whypath("retrieve", file)  # The search kernel is compiled and cached while there is room.
    with files_of_at_most(2000):
        refusal = whypath(*command, "--graph-epochs", 1, status=1)
    assert "Free some space" in refusal.stderr
    assert [path for path in out.rglob("*") if path.is_file()] == []
    whypath(*command, "--graph-epochs", 1)
    assert "Answer: " in whypath(*ASK, out).stdout


@pytest.mark.shipped
def test_the_shipped_model_answers_under_a_memory_limit(monkeypatch):
    for library in ("POLARS_MAX", "OMP_NUM", "OPENBLAS_NUM"):  # Each thread's stack counts too.
        monkeypatch.setenv(f"{library}_THREADS", "2")
    result = run_apart("ask", "What do bees make?", "honey", "milk", memory=4 << 30)
    assert result.stdout.startswith("Answer: honey")
