import json
import random
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

from reasoning.training.averaging import averaged
from tests.graphs import conceptnet_dump

# Kills the process outright, in the middle of a stage, after checkpointing every step.
KILLED_AT_STEP = """
import os, sys
import torch
import reasoning.training.loop as loop
from cli.main import main
loop.CHECKPOINT_SECONDS, left = 0, int(sys.argv[1])
clip = torch.nn.utils.clip_grad_norm_
def counting(*arguments):
    global left
    left -= 1
    return clip(*arguments) if left else os._exit(9)
torch.nn.utils.clip_grad_norm_ = counting
main(sys.argv[2:])
"""


@pytest.fixture
def command(whypath, tmp_path, tiny_encoder):
    """Training on questions that only the graph can answer: the right relation is AtLocation."""
    rng, facts, lines = random.Random(0), [], []
    places = [f"p{number}" for number in range(20)]
    for number in range(160):
        choices, right = rng.sample(places, 3), rng.randrange(3)
        relations = ["AtLocation" if n == right else "Antonym" for n in range(3)]
        facts += [(f"t{number}", r, place) for r, place in zip(relations, choices, strict=True)]
        record = {"question": f"where is t{number}", "choices": choices, "answer": "ABC"[right]}
        record["gold_path"] = [[f"t{number}", "AtLocation", choices[right]]]
        lines.append(json.dumps(record) + "\n")
    (tmp_path / "facts.csv").write_text(conceptnet_dump(facts))
    (tmp_path / "train.jsonl").write_text("".join(lines[:128]))
    (tmp_path / "dev.jsonl").write_text("".join(lines[128:]))
    whypath("load", "conceptnet", tmp_path / "facts.csv")
    files = [tmp_path / "train.jsonl", "--dev", tmp_path / "dev.jsonl", "--device", "cpu"]
    encoders = ["--encoder", tiny_encoder, "--name-encoder", tiny_encoder]
    episodes = ["--worlds", 2, "--rerank-worlds", 2]
    return ["train", *files, *encoders, "--text-epochs", 2, "--graph-epochs", 12, *episodes]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_training_learns_from_the_graph_and_the_controls_show_it(whypath, command, tmp_path):
    whypath(*command, "--out", tmp_path / "model")
    result = whypath("evaluate", tmp_path / "dev.jsonl", "--model", tmp_path / "model", "--json")
    report = json.loads(result.stdout)
    assert report["interval"][0] < 0.95 <= report["accuracy"]
    assert report["controls"]["graph_alone"]["accuracy"] >= 0.95
    assert report["controls"]["text_alone"]["accuracy"] < 0.6
    assert report["controls"]["rewired"]["accuracy"] < 0.6
    assert report["answers_with_path"] == 1
    explanations = report["explanations"]
    assert explanations["gold_path_retrieved"] == explanations["shortest_path_is_gold"] == 1
    assert explanations["top_path_removal_fall"] > 0
    refusal = whypath(*command, "--out", tmp_path / "model", status=1)
    assert "already holds a model" in refusal.stderr


def test_a_killed_run_resumes_to_the_same_weights(whypath, command, tmp_path):
    whypath(*command, "--out", tmp_path / "whole")
    command += ["--out", tmp_path / "resumed"]
    for steps in (5, 30):  # in the text's first epoch, and then in the graph stage
        arguments = [sys.executable, "-c", KILLED_AT_STEP, str(steps), *map(str, command)]
        assert subprocess.run(arguments, capture_output=True, check=False).returncode == 9
    assert "made with other seed" in whypath(*command, "--seed", 1, status=1).stderr
    assert "graph: resuming after step" in whypath(*command).stderr
    assert contents(tmp_path / "resumed") == contents(tmp_path / "whole")


def test_adapting_leaves_the_text_adapter_alone(whypath, command, tmp_path, tiny_model):
    whypath(*command[:6], "--from", tiny_model, "--out", tmp_path / "adapted")
    before, after = contents(tiny_model), contents(tmp_path / "adapted")
    assert after["text.safetensors"] == before["text.safetensors"]
    assert after["graph.safetensors"] != before["graph.safetensors"]


def test_several_starts_are_averaged_and_several_files_joined(
    whypath, command, tmp_path, tiny_model
):
    files = command[1], command[3]
    tune = "train", *files, *command[2:6], "--graph-epochs", 0, "--from", tiny_model
    whypath(*tune, "--text-epochs", 1, "--out", tmp_path / "tuned")
    whypath(*tune, "--from", tmp_path / "tuned", "--out", tmp_path / "mean")
    folders = tiny_model, tmp_path / "tuned", tmp_path / "mean"
    start, tuned, mean = (load_file(f / "text.safetensors")["head.weight"] for f in folders)
    assert not torch.equal(start, tuned)
    torch.testing.assert_close(mean, (start + tuned) / 2)
    [entry] = json.loads((tmp_path / "mean" / "model.json").read_text())["training"]
    assert entry["questions"] == entry["averaged_with"][0][0]["questions"] == 160
    refusal = whypath(*tune, "--from", "default", "--out", tmp_path / "odd", status=1)
    assert "cannot be averaged" in refusal.stderr


@pytest.mark.parametrize("seed", range(3))
def test_an_average_is_the_nearest_adapter_to_the_mean(seed):
    torch.manual_seed(seed)
    states = [{"p.down": torch.randn(3, 20), "p.up": torch.randn(11, 3)} for _ in range(1 + seed)]
    u, sizes, v = torch.linalg.svd(sum(s["p.up"] @ s["p.down"] for s in states) / len(states))
    found, expected = averaged(states), u[:, :3] * sizes[:3] @ v[:3]
    torch.testing.assert_close(found["p.up"] @ found["p.down"], expected, atol=1e-4, rtol=0)
